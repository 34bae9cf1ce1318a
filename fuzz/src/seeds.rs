//! Sound inputs, from the fixtures and from `fuzz/inputs`.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use stat_io::{Cell, Sheet};

use crate::files::MODEL_SIGNATURE;
use crate::packing;

const SAMPLES: &str = "crates/stat-io/tests/files";

/// A path from the root of the repository.
pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(relative)
}

fn read(path: &Path) -> Vec<u8> {
    let bytes = std::fs::read(path).expect("a seed is read");
    if path.extension().is_none_or(|end| end != "gz") {
        return bytes;
    }
    let mut unpacked = Vec::new();
    GzDecoder::new(&bytes[..]).read_to_end(&mut unpacked).expect("a seed is unpacked");
    unpacked
}

fn paths_in(folder: &str) -> Vec<PathBuf> {
    let entries = path(folder).read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n').filter(|line| !line.is_empty())
}

/// The files of a target's folder. One named `lines` has a seed in each line.
pub fn own(target: &str) -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for path in paths_in(&format!("fuzz/inputs/{target}")) {
        if path.ends_with("lines") {
            seeds.extend(lines(&read(&path)).map(<[u8]>::to_vec));
        } else {
            seeds.push(read(&path));
        }
    }
    seeds
}

/// The test files of the readers that have these extensions.
pub fn samples(ends: &[&str]) -> Vec<Vec<u8>> {
    let is_wanted = |path: &&PathBuf| ends.iter().any(|end| path.extension() == Some(end.as_ref()));
    paths_in(SAMPLES).iter().filter(is_wanted).map(|path| read(path)).collect()
}

pub fn sas_data_set() -> Vec<u8> {
    read(&path(SAMPLES).join("people.sas7bdat.gz"))
}

pub fn packed() -> Vec<Vec<u8>> {
    let table = b"id,pay\n1,1200.5\n2,800\n";
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(table).expect("memory is written");
    vec![
        gzip.finish().expect("memory is written").repeat(2),
        packing::zip(&[("data/people.csv", table), ("readme.txt", b"People")]),
        read(&path("fixtures/pnadc/deflator.xlsx")),
    ]
}

/// The first rows of PNAD Contínua's dictionary and deflators, with tabs between their cells.
pub fn documents() -> Vec<Vec<u8>> {
    let as_text = |name: &str| {
        let sheets = Sheet::read_all(name, read(&path("fixtures/pnadc").join(name)));
        let line =
            |row: &Vec<Cell>| row.iter().map(Cell::to_string).collect::<Vec<_>>().join("\t") + "\n";
        sheets.expect("a sound workbook")[0]
            .rows
            .iter()
            .take(40)
            .map(line)
            .collect::<String>()
            .into()
    };
    vec![as_text("dicionario.xlsx"), as_text("deflator.xlsx")]
}

/// Saved models, each as the low byte of its version and then its contents.
pub fn models() -> Vec<Vec<u8>> {
    let bare = |path: &PathBuf| {
        let envelope = &read(path)[MODEL_SIGNATURE.len()..];
        [&envelope[..1], &envelope[8..]].concat()
    };
    paths_in("crates/amostra/tests/models").iter().map(bare).collect()
}

/// The examples of the command's help.
pub fn commands() -> Vec<Vec<u8>> {
    lines(&read(&path("crates/amostra-cli/src/examples.txt"))).map(<[u8]>::to_vec).collect()
}
