//! What calamine does not say of an OpenDocument workbook: its merged cells, and how large it is
//! once its repeated rows and cells are written out.

use calamine::Dimensions;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

/// One table of a document.
#[derive(Default)]
pub(super) struct Outline {
    /// The ranges that span several rows.
    pub merged: Vec<Dimensions>,
    /// As far as cells have values.
    pub height: usize,
    pub width: usize,
    pub text_bytes: usize,
}

/// The tables of a `content.xml`, up to any fault in it, which calamine then names.
pub(super) fn outlines(content: &[u8]) -> Vec<Outline> {
    let count = |tag: &BytesStart, name: &str| {
        let value = tag.try_get_attribute(name).ok().flatten();
        value.and_then(|count| count.value.parse::<u32>().ok()).unwrap_or(1)
    };
    let mut reader = Reader::from_reader(content);
    reader.config_mut().check_end_names = false;
    let mut tables: Vec<Outline> = Vec::new();
    // `copies` is how many cells the current one stands for.
    let (mut row, mut next_row, mut column, mut copies) = (0_u32, 0_u32, 0_u32, 0_usize);
    loop {
        let text_bytes = match (reader.read_event(), tables.last_mut()) {
            (Err(_) | Ok(Event::Eof), _) => return tables,
            (Ok(Event::Text(text)), _) => text.len(),
            (Ok(Event::Start(tag) | Event::Empty(tag)), table) => {
                match (tag.name().as_ref(), table) {
                    ("table:table", _) => {
                        tables.push(Outline::default());
                        next_row = 0;
                        0
                    }
                    ("table:table-row", _) => {
                        (row, column) = (next_row, 0);
                        next_row = row.saturating_add(count(&tag, "table:number-rows-repeated"));
                        0
                    }
                    ("table:table-cell" | "table:covered-table-cell", Some(table)) => {
                        if let rows @ 2.. = count(&tag, "table:number-rows-spanned") {
                            let last = row.saturating_add(rows - 1);
                            table.merged.push(Dimensions::new((row, column), (last, column)));
                        }
                        let repeats = count(&tag, "table:number-columns-repeated");
                        (column, copies) = (column.saturating_add(repeats), 0);
                        if has_value(&tag) {
                            (table.height, table.width) =
                                (next_row as usize, table.width.max(column as usize));
                            copies = (repeats as usize)
                                .saturating_mul(next_row.saturating_sub(row) as usize);
                        }
                        let texts =
                            tag.attributes().flatten().map(|attribute| attribute.value.len());
                        texts.max().unwrap_or(0)
                    }
                    ("text:s", _) => count(&tag, "text:c") as usize,
                    _ => 0,
                }
            }
            _ => 0,
        };
        if let Some(table) = tables.last_mut() {
            table.text_bytes = table.text_bytes.saturating_add(text_bytes.saturating_mul(copies));
        }
    }
}

fn has_value(cell: &BytesStart) -> bool {
    let mut names = cell.attributes().flatten().map(|attribute| attribute.key.into_inner());
    names.any(|name| name.starts_with("office:") || name == "table:formula")
}
