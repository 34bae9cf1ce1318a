use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::json;
use stat_io::{Cell, Decimal, ReadOptions, Sheet};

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
