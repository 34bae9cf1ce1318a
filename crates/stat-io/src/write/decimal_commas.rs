//! Text for the spreadsheets of countries whose decimal mark is the comma.

use std::io::{self, Write};

use arrow_array::RecordBatch;

/// Without it, Excel reads UTF-8 as the system's own encoding.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Writes what [`write_csv`](super::write_csv) does, with decimal commas, another separator and a
/// byte order mark. With `b';'`, a Brazilian Excel opens it as it is.
///
/// # Errors
/// If `out` fails, or a column has a nested type.
pub fn write_decimal_commas(
    mut out: impl Write,
    batch: &RecordBatch,
    separator: u8,
) -> io::Result<()> {
    let mut with_points = Vec::new();
    super::write_csv(&mut with_points, batch)?;
    out.write_all(BYTE_ORDER_MARK.as_bytes())?;
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(&with_points[..]);
    let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(out);
    for (line, record) in reader.records().enumerate() {
        for (cell, field) in record?.iter().zip(batch.schema_ref().fields()) {
            if line > 0 && field.data_type().is_floating() {
                writer.write_field(cell.replace('.', ","))?;
            } else {
                writer.write_field(cell)?;
            }
        }
        writer.write_record(None::<&[u8]>)?;
    }
    writer.flush()
}
