use pnadc::{Deflators, Dictionary, Document, Error, deflators_for, dictionary_for, layout_for};
use stat_io::{Layout, ReadOptions, Source};

use crate::documents::{QUARTERLY, quarter, workbook};

/// The name of the layout that a file finds, among some with the width and name of a last field.
fn found(file: &str, record: &str, layouts: &[(&str, &str)]) -> Result<String, Error> {
    let parse = |(name, last): &(&str, &str)| {
        Layout::parse(
            &format!("input_PNADC_{name}.txt"),
            format!("@1 Ano $4. @5 {last}").as_bytes(),
        )
    };
    let layouts: Vec<Layout> = layouts.iter().map(parse).collect::<Result<_, _>>()?;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(file);
    std::fs::write(&path, format!("{record}\r\n").repeat(2)).unwrap();
    let mut name = String::new();
    Source::open_with_layouts(&[path], &ReadOptions::default(), |start| {
        let layout = layout_for(start, &layouts)?;
        name = layout.name().replace("input_PNADC_", "").replace(".txt", "");
        Ok::<_, Error>(Some(layout))
    })?;
    Ok(name)
}

#[test]
fn a_file_finds_its_layout_by_length_year_and_name() {
    let layouts = [
        ("2012_a_2014_visita1_20220224", "a 2."),
        ("2015_visita1_20220224", "b 2."),
        ("2015_visita5_20220224", "c 2."),
        ("2024_visita1_20250508", "d 2."),
        ("2024_visita1_20251119", "e 2."),
        ("trimestral", "f 3."),
    ];
    for (file, record, layout) in [
        ("PNADC_2013_visita1_20250822.txt", "201311", 0),
        ("renamed.txt", "201411", 0),
        ("PNADC_2015_visita5.txt", "201511", 2),
        ("PNADC_2024_visita1_20251119.txt", "202411", 4),
        ("PNADC_012015.txt", "2015111", 5),
        ("renamed.txt", "2015111", 5),
    ] {
        assert_eq!(found(file, record, &layouts).unwrap(), layouts[layout].0, "{file}");
    }
    for (file, record, cause) in [
        ("PNADC_2024_visita1.txt", "202411", "more than one layout"),
        ("renamed.txt", "201911", "another year"),
        ("PNADC_012015.txt", "201511", "another year"),
        ("renamed.txt", "20151111", "no layout fits"),
        ("PNADC_2013_visita1.txt", "20131111", "records of 6"),
    ] {
        let error = found(file, record, &layouts).unwrap_err().to_string();
        assert!(error.contains(cause), "{file}: {error}");
    }
}

#[test]
fn a_file_finds_its_dictionary_by_name_and_columns() {
    let dictionary = |name: &str, rows: &[&str]| {
        let name = format!("dicionario_PNADC_microdados_{name}.xlsx");
        Dictionary::parse(&Document { name, ..workbook(rows) }).unwrap()
    };
    let sex = "1|1|V2007||Sexo|1|Homem";
    let all = [
        dictionary("2018_visita1", &[sex, "2|1|S1||Água|1|Rede"]),
        dictionary("2019_visita1", &[sex, "2|1|S1||Água|1|Poço", "3|1|S2||Luz|1|Sim"]),
    ];
    let position = |file, layout, columns: &[&str]| {
        let found = dictionary_for(file, layout, columns, &all).ok()?;
        all.iter().position(|one| one == found)
    };
    assert_eq!(position("PNADC_2019_visita1.csv", None, &["S1"]), Some(1));
    assert_eq!(position("a.txt", Some("input_PNADC_2019_visita1.txt"), &["S1"]), Some(1));
    assert_eq!(position("a.csv", None, &["v2007", "s1"]), Some(0));
    assert_eq!(position("a.csv", None, &["S1", "S2"]), Some(1));
    assert_eq!(position("a.csv", None, &["V2007"]), Some(0));
    assert_eq!(position("a.csv", None, &["S1"]), None);
    assert_eq!(position("PNADC_2020_visita1.csv", None, &["V2007"]), None);
}

#[test]
fn one_table_of_deflators_serves_the_whole_stack() {
    let tables =
        [&QUARTERLY[..3], &QUARTERLY].map(|rows| Deflators::parse(&workbook(rows)).unwrap());
    let (old, new) = (quarter("2019Q4"), quarter("2020Q1"));
    assert_eq!(deflators_for("Efetivo", &[old, new], &tables).unwrap(), Some(&tables[1]));
    assert!(deflators_for("Efetivo", &[old], &tables).is_err());
    assert_eq!(deflators_for("CO2", &[old], &tables).unwrap(), None);
}
