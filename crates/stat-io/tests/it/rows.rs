//! No row comes or goes unannounced.

use serde_json::json;
use stat_io::{Error, ReadOptions, RecordBatch};

use crate::packed::gzip;
use crate::support::*;

fn try_read(text: impl AsRef<[u8]>) -> Result<RecordBatch, Error> {
    read_with(text, &ReadOptions::default())
}

#[test]
fn what_is_skipped_is_noted() {
    let text = "Cities;\n2024;\n\ncity;n\nLima;3\n;\nRio;4\n\nFonte: IBGE;\n(1) Preliminary;\n;\n";
    assert_eq!(read(text), json!({"city": ["Lima", "Rio"], "n": [3, 4]}));
    assert_notes(
        text,
        &[
            "2 lines above the header, from `Cities`",
            "1 empty row",
            "2 lines of notes, from `Fonte: IBGE`",
        ],
    );
    assert_notes("a,b\nx,1\n\nData are preliminary\n", &["1 line of notes"]);
    assert_notes("1,2\n3,4\n", &["line 1 holds only numbers"]);
    assert_notes("a,b\nx,1\n\n\n", &[]);
}

#[test]
fn only_the_end_of_a_table_has_notes() {
    assert_eq!(read("a\nyes\nSource: radio\nno\n")["a"], json!(["yes", "Source: radio", "no"]));
    assert_eq!(read("a\nyes\nSource: radio\n")["a"], json!(["yes", "Source: radio"]));
    assert_eq!(read("a\nyes\n\nSource: radio\n")["a"], json!(["yes"]));
    assert_eq!(read("a\n1\n2\nSource: radio\n")["a"], json!([1, 2]));
    assert_eq!(read("a,n\nAna,1\nSource: tv,\nRui,\n")["n"], json!([1, null, null]));
    assert_eq!(read("a,n\nNote: x,\nno,1\n")["n"], json!([null, 1]));
    assert_eq!(read("a,n\n\nx,1\n\nAna Lima,\n")["n"], json!([1, null]));
}

#[test]
fn notes_are_found_wherever_the_blocks_end() {
    // Blocks have 256 KiB, and the last one up to 16 KiB more.
    for rows in [26_213, 26_214, 27_850, 27_851, 27_853] {
        let text = format!(
            "a,n\n{}Fonte: IBGE,\nNota: none,\n",
            "Note: xx,\n".repeat(rows - 1) + "123456,12\n"
        );
        assert_eq!(try_read(&text).unwrap().num_rows(), rows);
    }
    let packed = gzip(format!("a,n\n{}Fonte: IBGE,\n", "123456,12\n".repeat(209_715)).as_bytes());
    assert_eq!(try_read(packed).unwrap().num_rows(), 209_715);
    let formatted = format!("a,n\nx,1\nFonte: IBGE,\n{}", ",\n".repeat(200_000));
    assert_eq!(try_read(formatted).unwrap().num_rows(), 1);
}

#[test]
fn totals_are_refused_at_either_end() {
    for (text, line) in [
        ("g,y\nTotal,6\na,1\nb,2\nc,3\n", "line 2"),
        ("g,y\na,1\nb,2\nTotal,3\nMean,1.5\n", "line 4"),
        ("year,g,y\n2024,Brasil,6\n2024,Norte,1\n2024,Sul,5\n", "line 2"),
        ("g,y\na,1\nb,2\nTotal north,3\nc,4\nTotal south,4\nGrand total,7\n", "line 7"),
        ("g,y\na,1\nb,2\nc,4\nd,1\ne,1\nf,2\ng,3\nh,5\n,19\n", "line 10"),
        ("y,x\n1,0.5\n2,1\n4,1\n1,1\n8,3.5\n", "line 6"),
        ("g;y\na;1.200\nb;800,5\nTotal;2.000,5\nFonte: IBGE\n", "line 4"),
    ] {
        assert_refused(try_read(text), &[line, "total of `y`"]);
    }
    assert_notes("g,y\na,1\nb,2\nTotal,1.5\n", &["line 4 says `Total`"]);
    assert_notes("g,y\nBrasil,1\nPeru,1\nChile,0\n", &[]);
    assert_notes("g,y\na,1\nb,2\nc,4\nd,1\n,8\n", &["line 6 counts as a case"]);
    assert_notes("g,y\na,1\nb,2\n,3\n", &[]);
    let skipping = options(|o| o.skip_after_header = 1);
    assert_eq!(read_with("g,y\nTotal,3\na,1\nb,2\n", &skipping).unwrap().num_rows(), 2);
}

#[test]
fn a_header_with_blank_names_is_not_taken_for_a_title() {
    for text in ["name,\na,x\nb,z\n", "name,\na,1\nb,2\n", "name,,\na,x,y\nb,x,z\n"] {
        assert_refused(try_read(text), &["line 1", "header", "[header_line]"]);
        assert_eq!(read_with(text, &options(|o| o.header_line = Some(1))).unwrap().num_rows(), 2);
    }
    assert_eq!(read("Rates,,\nuf,2019,2020\nSP,1,2\n")["2019"], json!([1]));
    assert_eq!(read("Cities,,\ncity,uf,kind\nRio,RJ,port\n")["uf"], json!(["RJ"]));
    let second = options(|o| o.header_line = Some(2));
    assert_eq!(
        columns(&read_with("a,b\nc,d\ne,f\n", &second).unwrap()),
        json!({"c": ["e"], "d": ["f"]})
    );
    assert_refused(read_with("a,b\n", &second), &["no header on line 2"]);
}

#[test]
fn a_second_header_is_refused_or_skipped() {
    for text in [
        "id,q1\nRespondent,Your age\n1,30\n2,40\n",
        "id,q1,q2\n,years,%\n1,30,5\n2,40,6\n",
        "id,q1\n,(years)\n1,30\n2,40\n",
        "id,q1,\n,2019,2020\na,30,1\nb,40,2\n",
    ] {
        assert_refused(try_read(text), &["line 2", "[skip_after_header]"]);
        let batch = read_with(text, &options(|o| o.skip_after_header = 1)).unwrap();
        assert_eq!(columns(&batch)["q1"], json!([30, 40]));
    }
    assert_notes("a,b\nnone,none\n1,2\n3,4\n", &["line 2 counts as a case"]);
    assert_refused(try_read("a,b\nx,1\na,b\ny,2\n"), &["line 3 repeats the header"]);
}

#[test]
fn row_names_from_r_get_a_column() {
    let expected = json!({"column_1": [1, 2], "g": ["a", "b c"], "y": [10, 20]});
    for separator in ["\t", " ", ",", ";"] {
        let text = "\"g\"|\"y\"\n\"1\"|\"a\"|10\n\"2\"|\"b c\"|20\n".replace('|', separator);
        assert_eq!(read(text), expected, "{separator:?}");
    }
    assert_eq!(read("\"y\"\n\"Fiat\"\t10\n\"Ford\"\t20\n")["y"], json!([10, 20]));
    assert_refused(try_read("\"g\",\"y\"\n\"a\",1,5\n\"b\",2,5\n"), &["line 2", "but 3"]);
}

#[test]
fn commas_in_cells_of_several_lines_are_no_separator() {
    let text = format!("n\tstreet\n{}", "1\t\"Rua A, 5\nRio, RJ\"\n".repeat(3));
    assert_eq!(read(text)["n"], json!([1, 1, 1]));
}

#[test]
fn stray_quotes_swallow_no_rows() {
    for text in [
        "y\tnote\n1\t\"open only\n2\tplain\n3\tsize 5\"\n6\tlast\n",
        "note,y\n\"open,1\nsize 5\",2\nlast,3\n",
        "a\tb\nx\t\"open\ny\tsize 5\"\n",
    ] {
        assert_refused(try_read(text), &["line 2", "quote"]);
    }
    assert_eq!(read("y,street\n1,\"Rua A\nRio, RJ\"\n")["y"], json!([1]));
    assert_eq!(read("\"y\",\"note\"\n1,\"a\n2,b\"\n")["y"], json!([1]));
    assert_notes("answer\n\"open\nsize 5\"\nlast\n", &["line 2 opens a quote"]);
}
