use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook};
use serde_json::json;
use stat_io::{Cell, Decimal, ReadOptions, Sheet};

use crate::packed::zip;
use crate::support::*;

fn workbook() -> Workbook {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().set_name("Notes").unwrap().write(0, 0, "About this file").unwrap();
    let sheet = workbook.add_worksheet().set_name("Data").unwrap();
    sheet.write(0, 1, "A title").unwrap();
    sheet.write_row(2, 1, ["uf", "x", "n", "ok", "day", "typed"]).unwrap();
    let (day, as_date) =
        (ExcelDateTime::from_ymd(2024, 2, 29), Format::new().set_num_format("dd/mm/yy"));
    sheet.write(3, 1, "01").unwrap().write_row(3, 2, [1.234, 7.0]).unwrap();
    sheet.write(3, 4, true).unwrap().write_with_format(3, 5, day.unwrap(), &as_date).unwrap();
    sheet.write(3, 6, "2,5").unwrap();
    sheet.write(5, 1, "São\n\"P\"").unwrap().write(5, 2, 2.345).unwrap();
    workbook
}

#[test]
fn a_sheet_reads_like_text() {
    let bytes = workbook().save_to_buffer().unwrap();
    let expected = json!({
        "uf": ["01", "São \"P\""], "x": [1.234, 2.345], "n": [7, null], "ok": [true, null],
        "day": ["2024-02-29", null], "typed": [2.5, null],
    });
    assert_eq!(read(&bytes), expected);
    let folder = Folder::new();
    let comma = options(|o| o.decimal = Some(Decimal::Comma));
    let source = folder.open("t.xlsx", &bytes, &comma);
    assert_eq!(columns(&source.read(&names(&source)).unwrap()), expected);
    assert!(source.locate(1).ends_with("t.xlsx, line 6"));
    assert_refused(read_with(&bytes[..bytes.len() / 2], &comma), &["cut off"]);
}

#[test]
fn several_tables_need_a_choice() {
    let mut workbook = workbook();
    let more = workbook.add_worksheet().set_name("More").unwrap();
    more.write(0, 0, "y").unwrap().write(1, 0, 4).unwrap();
    let bytes = workbook.save_to_buffer().unwrap();
    let sheet = |name: &str| options(|o| o.sheet = Some(name.into()));
    assert_refused(read_with(&bytes, &ReadOptions::default()), &["`Data`, `More`", "[sheet]"]);
    assert_refused(read_with(&bytes, &sheet("Less")), &["`Less`", "`More`"]);
    for name in ["more", "3"] {
        assert_eq!(columns(&read_with(&bytes, &sheet(name)).unwrap()), json!({"y": [4]}));
    }
}

#[test]
fn what_a_workbook_leaves_out_is_noted() {
    let bytes = workbook().save_to_buffer().unwrap();
    assert_notes(bytes, &["above the header", "left out `Notes`", "1 empty row"]);
}

#[test]
fn a_merged_cell_holds_for_all_its_rows() {
    let expected = json!({"region": ["North", "North", null, "South"], "y": [1, 2, null, 4]});
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.merge_range(0, 0, 0, 1, "A title", &Format::new()).unwrap();
    sheet.write_row(1, 0, ["region", "y"]).unwrap();
    sheet.merge_range(2, 0, 3, 0, "North", &Format::new()).unwrap();
    sheet.write_column(2, 1, [1, 2]).unwrap().write_row(4, 0, ["NA", "NA"]).unwrap();
    sheet.write(5, 0, "South").unwrap().write(5, 1, 4).unwrap();
    assert_eq!(read(workbook.save_to_buffer().unwrap()), expected);

    let cell = |text: &str, span: u8| match text {
        "" => "<table:covered-table-cell/>".into(),
        _ => format!(
            r#"<table:table-cell table:number-rows-spanned="{span}" office:value-type="string"><text:p>{text}</text:p></table:table-cell>"#
        ),
    };
    let rows =
        [("region", 1, "y"), ("North", 2, "1"), ("", 1, "2"), ("NA", 1, "NA"), ("South", 1, "4")];
    let rows = rows.map(|(a, span, b)| {
        format!("<table:table-row>{}{}</table:table-row>", cell(a, span), cell(b, 1))
    });
    let content = format!(
        r#"<office:document-content><table:table table:name="S">{}</table:table></office:document-content>"#,
        rows.concat()
    );
    let document = zip(&[
        ("mimetype", b"application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", b"<manifest:manifest></manifest:manifest>"),
        ("content.xml", content.as_bytes()),
    ]);
    assert_eq!(read(document), expected);
}

#[test]
fn a_formula_needs_a_saved_value() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["x", "saved", "unsaved"]).unwrap().write(1, 0, 2).unwrap();
    sheet.write(1, 1, Formula::new("=A2*2").set_result("4")).unwrap();
    sheet.write(1, 2, Formula::new("=A2*3")).unwrap();
    let folder = Folder::new();
    let source = folder.open("t.xlsx", workbook.save_to_buffer().unwrap(), &ReadOptions::default());
    assert_eq!(columns(&source.read(&["x", "saved"]).unwrap()), json!({"x": [2], "saved": [4]}));
    assert_refused(source.read(&["unsaved"]), &["line 2", "`unsaved`", "formula"]);
}

#[test]
fn a_changed_digit_is_caught_by_the_checksum() {
    use std::io::{Cursor, Write};
    let archive = stat_io::Archive::from_bytes("t", workbook().save_to_buffer().unwrap()).unwrap();
    let stored =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for name in archive.names() {
        writer.start_file(&name, stored).unwrap();
        writer.write_all(&archive.read(&name).unwrap()).unwrap();
    }
    let mut bytes = writer.finish().unwrap().into_inner();
    let at = bytes.windows(5).position(|five| five == b"1.234").unwrap();
    bytes[at] = b'3';
    assert_refused(read_with(bytes, &ReadOptions::default()), &["damaged"]);
}

#[test]
fn one_damaged_position_in_an_xls_is_refused_quickly() {
    let mut bytes = include_bytes!("../files/old.xls").to_vec();
    assert_eq!(read(&bytes), json!({"region": ["North", "North"], "y": [0.123456789, 2.0]}));
    // A number's record has its row, column and format before its value.
    let at = bytes.windows(8).position(|eight| eight == 0.123456789_f64.to_le_bytes()).unwrap();
    bytes[at - 6..at - 2].copy_from_slice(&[0xff, 0xff, 0, 5]);
    assert_refused(read_with(bytes, &ReadOptions::default()), &["cells between the corners"]);
}

#[test]
fn raw_cells_keep_their_places() {
    let sheets = Sheet::read_all("t.xlsx", workbook().save_to_buffer().unwrap()).unwrap();
    assert_eq!(sheets[1].name, "Data");
    let expected = [Cell::Empty, Cell::Text("01".into()), Cell::Number(1.234)];
    assert_eq!(sheets[1].rows[3][..3], expected);
}

#[test]
fn a_far_off_cell_is_refused_without_filling_the_gap() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "x").unwrap().write(1_000_000, 16_000, 1).unwrap();
    let bytes = workbook.save_to_buffer().unwrap();
    assert_refused(read_with(bytes, &ReadOptions::default()), &["cells in a sheet"]);
}

#[test]
fn a_small_workbook_is_never_spread_over_gigabytes() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "x").unwrap().write(900_000, 80, 1).unwrap();
    let sheets = Sheet::read_all("t.xlsx", workbook.save_to_buffer().unwrap());
    assert_refused(sheets, &["cells between the corners"]);

    let cell = |text: &str| {
        format!(
            r#"<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>"#
        )
    };
    let with_row = |times: u32, cells: &str| {
        let content = format!(
            r#"<table:table table:name="a"><table:table-row>{}</table:table-row>
            <table:table-row table:number-rows-repeated="{times}">{cells}</table:table-row></table:table>"#,
            cell("x")
        );
        let document = zip(&[
            ("mimetype", b"application/vnd.oasis.opendocument.spreadsheet"),
            ("META-INF/manifest.xml", b"<manifest:manifest></manifest:manifest>"),
            ("content.xml", content.as_bytes()),
        ]);
        read_with(document, &ReadOptions::default())
    };
    // Spreadsheets fill the rest of a sheet with repeats of an empty cell.
    let gap = r#"<table:table-cell table:number-columns-repeated="90"/>"#;
    assert_eq!(with_row(3, &(cell("a") + gap)).unwrap().num_rows(), 3);
    assert_eq!(with_row(1_000_000, gap).unwrap().num_rows(), 0);
    for cells in [format!("{gap}{}", cell("a")), cell(r#"a<text:s text:c="30000"/>"#)] {
        assert_refused(with_row(1_000_000, &cells), &["cells between the corners"]);
    }
}
