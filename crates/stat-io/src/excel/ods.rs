//! The merged cells of an OpenDocument sheet, which calamine does not give.

use calamine::Dimensions;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

/// The ranges that span several rows in the `sheet`th table of a document's `content.xml`.
pub(super) fn merged_ranges(content: &[u8], sheet: usize) -> quick_xml::Result<Vec<Dimensions>> {
    let count = |tag: &BytesStart, name: &str| {
        let value = tag.try_get_attribute(name).ok().flatten();
        value.and_then(|count| count.value.parse::<u32>().ok()).unwrap_or(1)
    };
    let mut reader = Reader::from_reader(content);
    let (mut tables, mut row, mut next_row, mut column) = (0, 0_u32, 0_u32, 0_u32);
    let mut ranges = Vec::new();
    loop {
        let tag = match reader.read_event()? {
            Event::Start(tag) | Event::Empty(tag) => tag,
            Event::Eof => return Ok(ranges),
            _ => continue,
        };
        match tag.name().as_ref() {
            "table:table" => (tables, next_row) = (tables + 1, 0),
            "table:table-row" => {
                (row, column) = (next_row, 0);
                next_row = row.saturating_add(count(&tag, "table:number-rows-repeated"));
            }
            "table:table-cell" | "table:covered-table-cell" if tables == sheet + 1 => {
                let rows = count(&tag, "table:number-rows-spanned");
                if rows > 1 {
                    ranges.push(Dimensions::new(
                        (row, column),
                        (row.saturating_add(rows - 1), column),
                    ));
                }
                column = column.saturating_add(count(&tag, "table:number-columns-repeated"));
            }
            _ => {}
        }
    }
}
