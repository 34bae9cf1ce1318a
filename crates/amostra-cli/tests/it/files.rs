use serde_json::json;

use crate::common::Folder;

const LAYOUT: &str = "input\n@1 UF $2. /* State */\n@3 V1 6. /* Monthly income */\n;";

#[test]
fn columns_are_listed_with_types_and_values() {
    let folder =
        Folder::new().with("s.csv", "id,x,g,y\n1,0.5,a,1\n2,,a,n/a\n3,0.5,b,3\n4,,,4\n5,2,a,5\n");
    let report = folder.json("columns s.csv --derive 'big = id > 2'");
    let expected = json!([
        {"column": "id", "type": "integer", "missing": 0, "values": "1, 2, 3, 4, …"},
        {"column": "x", "type": "number", "missing": 2, "values": "0.5, 2"},
        {"column": "g", "type": "text", "missing": 1, "values": "a, b"},
        {"column": "y", "type": "text", "missing": 0, "values": "1, n/a, 3, 4, …"},
        {"column": "big", "type": "boolean", "missing": 0, "values": "false, true"},
    ]);
    assert_eq!(report["rows"], expected);
    assert_eq!(report["summary"], json!({"rows": 5, "columns": 5}));
    assert!(report["notes"][0].as_str().unwrap().contains("`n/a`"));
}

#[test]
fn a_column_is_found_by_a_label_that_conversion_keeps() {
    let folder = Folder::new().with("d.txt", "01001500\n35      \n").with("in.sas", LAYOUT);
    folder.text("convert d.txt --layout in.sas --out d.parquet");
    let expected = json!([
        {"column": "V1", "type": "number", "missing": 1, "label": "Monthly income", "values": "1500"},
    ]);
    assert_eq!(folder.json("columns d.parquet --match INCOME")["rows"], expected);
    folder.fails("columns d.parquet --match wage", 2, &["`wage`"]);
}

#[test]
fn convert_derives_and_filters_across_pieces() {
    let records: String = (0..140_000).map(|row| format!("{:02}{row:06}\n", row % 7)).collect();
    let folder = Folder::new().with("d.txt", records).with("in.sas", LAYOUT);
    let report = folder.json(
        "convert d.txt --layout in.sas --derive 'half = V1 / 2' --where 'V1 in (1, 70002, 139999)' \
         --columns half,uf,V1 --out d.csv",
    );
    assert_eq!(folder.read("d.csv"), "half,UF,V1\n0.5,01,1\n35001,02,70002\n69999.5,06,139999\n");
    assert_eq!(report["summary"], json!({"rows": 3, "columns": 3}));
}

#[test]
fn convert_reads_standard_input_and_prints() {
    let folder = Folder::new();
    let mut command = folder.command("convert - --format csv");
    command.write_stdin(&b"Renda;\nuf;x\nPar\xe1;1.200,50\n"[..]);
    command.assert().success().stdout("uf,x\nPará,1200.5\n");
}

#[test]
fn a_failed_conversion_leaves_the_old_file() {
    let folder = Folder::new().with("d.txt", "01001500\n3500x000\n").with("in.sas", LAYOUT);
    let folder = folder.with("d.csv", "old");
    folder.fails("convert d.txt --layout in.sas --out d.csv", 1, &["line 2", "`00x000`"]);
    folder.fails("convert d.txt --layout in.sas --columns V2 --out d.csv", 2, &["`V2`", "`V1`"]);
    folder.fails(
        "convert d.txt --layout in.sas --columns UF --out d.csv --plot p.svg",
        2,
        &["no plot"],
    );
    assert_eq!(folder.read("d.csv"), "old");
}
