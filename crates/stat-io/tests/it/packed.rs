use std::io::{Cursor, Write};

use flate2::{Compression, write::GzEncoder};
use serde_json::json;
use stat_io::{Archive, ReadOptions};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::*;

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

const TABLE: &[u8] = b"a,b\n1,x\n2,y\n";

#[test]
fn packed_text_reads_like_plain() {
    let extras = [("README.txt", &b"Hello"[..]), ("__MACOSX/._t.csv", b"\0"), ("d/t.csv", TABLE)];
    let two_streams = [gzip(&TABLE[..6]), gzip(&TABLE[6..])].concat();
    for bytes in [
        gzip(TABLE),
        [gzip(TABLE), vec![0; 70_000]].concat(),
        two_streams,
        zip(&[("t", TABLE)]),
        zip(&extras),
    ] {
        assert_eq!(read(bytes), json!({"a": [1, 2], "b": ["x", "y"]}));
    }
}

#[test]
fn a_damaged_or_crowded_archive_is_refused() {
    let options = ReadOptions::default();
    for whole in [gzip(TABLE), zip(&[("t.csv", TABLE)])] {
        for len in 4..whole.len() - 2 {
            assert_refused(read_with(&whole[..len], &options), &["s.csv", "cut off"]);
        }
    }
    let crowded = zip(&[("a.csv", TABLE), ("b.csv", TABLE)]);
    assert_refused(read_with(crowded, &options), &["`a.csv`", "`b.csv`"]);
}

#[test]
fn a_member_may_be_packed_in_other_ways() {
    for method in [zip::CompressionMethod::Bzip2, zip::CompressionMethod::Zstd] {
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        writer
            .start_file("t.csv", SimpleFileOptions::default().compression_method(method))
            .unwrap();
        writer.write_all(TABLE).unwrap();
        assert_eq!(read(writer.finish().unwrap().into_inner())["a"], json!([1, 2]));
    }
}

#[test]
fn a_member_is_chosen_openly() {
    let crowded = zip(&[("d/assembleia.csv", TABLE), ("notas.txt", b"n\n1\n")]);
    assert_refused(read_with(&crowded, &ReadOptions::default()), &["assembleia", "[member]"]);
    let member = |name: &str| read_with(&crowded, &options(|o| o.member = Some(name.into())));
    for name in ["assembleia.csv", "d/assembleia.csv"] {
        assert_eq!(member(name).unwrap().num_rows(), 2);
    }
    assert_refused(member("votos.csv"), &["`votos.csv`", "`notas.txt`"]);
    assert_notes(zip(&[("LEIA-ME.txt", b"Oi"), ("t.csv", TABLE)]), &["left out `LEIA-ME.txt`"]);
}

#[test]
fn a_sound_file_that_cannot_be_read_is_not_called_damaged() {
    let with_field = |local: usize, value: u8| {
        let mut bytes = zip(&[("t.csv", TABLE)]);
        let central = bytes.windows(4).position(|four| four == b"PK\x01\x02").unwrap();
        (bytes[local], bytes[central + local + 2]) = (value, value);
        read_with(bytes, &ReadOptions::default())
    };
    assert_refused(with_field(6, 1), &["password"]);
    assert_refused(with_field(8, 98), &["compressed with"]);
    assert_refused(read_with(b"\xfd7zXZ\0\0\x04", &ReadOptions::default()), &["with xz"]);
}

#[test]
fn a_line_without_end_is_refused() {
    let endless = [gzip(TABLE), gzip(&[b'x'; 1 << 20]).repeat(80)].concat();
    assert_refused(read_with(endless, &ReadOptions::default()), &["bytes in one line", "limit"]);
}

#[test]
fn an_announced_stream_does_not_inflate_the_file_again() {
    let text: String = (0..250_000).map(|row| format!("{row},{row}.5\n")).collect();
    let folder = Folder::new();
    let bytes = gzip(format!("a,b\n{text}").as_bytes());
    let source = folder.open("s.gz", &bytes, &ReadOptions::default());
    let direct = streamed(&source, &["b", "a"], None).unwrap();
    assert_eq!([direct[0][249_999], direct[1][249_999]], [249_999.5, 249_999.0]);

    source.expect_stream(&["b", "a"]);
    source.read(&["a"]).unwrap();
    folder.file("s.gz", vec![0; bytes.len()]);
    assert!(streamed(&source, &["b", "a"], None).unwrap() == direct);
}

#[test]
fn members_are_listed_and_read() {
    let inner = zip(&[("t.csv", TABLE)]);
    let outer = Archive::from_bytes("docs.zip", zip(&[("d/inner.zip", &inner)])).unwrap();
    assert_eq!(outer.names(), ["d/inner.zip"]);
    assert_eq!(outer.read("d/inner.zip").unwrap(), inner);
    assert_refused(outer.read("t.csv"), &["docs.zip", "`t.csv`"]);
}

#[test]
fn repeated_rows_stream_like_any_others() {
    // Households of three share their weights, but for one member in seven.
    let weights =
        |row: usize| [row / 3 % 1000, if row.is_multiple_of(7) { 0 } else { row / 3 % 77 }];
    let line = |row| format!("{row:06}{:03}{:02}\n", weights(row)[0], weights(row)[1]);
    let text: String = (0..400_000).map(line).collect();
    let wanted: Vec<bool> = (0..400_000).map(|row| row % 5 != 1).collect();
    let folder = Folder::new();
    let layout = folder.file("in.sas", "input\n@1 id 6.\n@7 w1 3.\n@10 w2 2.\n;");
    let options = options(|o| o.layout = Some(layout));
    for bytes in [gzip(text.as_bytes()), text.into_bytes()] {
        let source = folder.open("s.txt", &bytes, &options);
        source.expect_stream(&["w1", "w2"]);
        source.read(&["id"]).unwrap();
        let found = streamed(&source, &["w1", "w2"], Some(&wanted)).unwrap();
        for (at, row) in (0..wanted.len()).filter(|&row| wanted[row]).enumerate() {
            assert_eq!([found[0][at], found[1][at]], weights(row).map(|weight| weight as f64));
        }
    }
}
