use std::fs;
use std::io::Write;

use pnadc::{Deflators, Dictionary, Document, Documentation, Error, Quarter};

/// A workbook from rows of cells parted by `|`. What reads as a number is stored as one.
pub fn workbook(rows: &[&str]) -> Document {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    for (row, cells) in (0..).zip(rows) {
        for (column, cell) in (0..).zip(cells.split('|')) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number),
                Err(_) => sheet.write(row, column, cell),
            }
            .unwrap();
        }
    }
    Document { name: "book.xlsx".to_owned(), bytes: workbook.save_to_buffer().unwrap() }
}

pub fn quarter(text: &str) -> Quarter {
    text.parse().unwrap()
}

pub const QUARTERLY: [&str; 7] = [
    "Deflatores",
    "Ano|trim|UF|Habitual|Efetivo",
    "2019|10-11-12|35|2|2.5",
    "2020|11-12-01|35|9|9",
    "2020|01-02-03|35|1|1,25",
    "",
    "Fonte: IBGE",
];

#[test]
fn a_dictionary_gives_codes_their_zeros_and_skips_ranges() {
    let dictionary = Dictionary::parse(&workbook(&[
        "Posição inicial|Tamanho|Código|Quesito||Categorias",
        "Parte 1",
        "1|2|VD3005||Anos de\nestudo|0|Sem instrução ",
        "|||||12|Outro",
        "|||||13|Outro",
        "||||||Não aplicável",
        "3|2|V2008||Dia|01 a 31|Dia",
        "||V2008||Dia|99|Não informado",
    ]))
    .unwrap();
    let labels = |name| format!("{:?}", dictionary.variable(name).unwrap().labels);
    assert_eq!(
        labels("VD3005"),
        r#"{"00": "Sem instrução", "12": "Outro (12)", "13": "Outro (13)"}"#
    );
    assert_eq!(labels("V2008"), r#"{"99": "Não informado"}"#);
    assert_eq!(dictionary.variables()[0].description, "Anos de estudo");
}

#[test]
fn quantities_are_numbers_whose_unknown_codes_are_missing() {
    for (width, rows, missing) in [
        (2, &["01 a 31|Dia", "99|Não informado"][..], Some("99")),
        (
            4,
            &["Ano de referência menos 130 até ano de referência|Ano", "9999|Não informado"],
            Some("9999"),
        ),
        (8, &["Valor|R$", "99999999|Ignorado", "|Não aplicável"], Some("99999999")),
        (8, &["valor em reais|R$"], Some("")),
        (3, &["999|Ignorado"], Some("999")),
        (2, &["01 A 15|Banheiros", "0|Nenhum", "99|Ignorado"], Some("99")),
        (2, &["08 a 18|Anos", "0|Não sabe"], Some("00")),
        (2, &["00 a 12|Meses", "88|Ainda internado"], Some("88")),
        (2, &["0 a 9|Vezes", "10|10 ou mais"], Some("")),
        (2, &["0 a 24|Horas", "9|Ignorado"], Some("99")),
        (2, &["1 a 99|Vezes", "99|Ignorado"], Some("99")),
        (4, &["código|Ver a classificação", "9999|Ignorado"], None),
        (1, &["1|Branca", "2|Preta", "9|Ignorado"], None),
        (1, &["1|1 a 5 pessoas", "2|6 a 10 pessoas"], None),
    ] {
        let lead =
            |row: usize| if row == 0 { format!("1|{width}|V1||Quesito") } else { "||||".into() };
        let rows: Vec<String> =
            rows.iter().enumerate().map(|(at, row)| format!("{}|{row}", lead(at))).collect();
        let dictionary =
            Dictionary::parse(&workbook(&rows.iter().map(String::as_str).collect::<Vec<_>>()));
        let variable = dictionary.unwrap().variables()[0].clone();
        let codes = variable.missing.into_keys().collect::<Vec<_>>().join(" ");
        assert_eq!(variable.is_number.then_some(&codes[..]), missing, "{rows:?}");
    }
    let key = Dictionary::parse(&workbook(&["1|2|V1008||Domicílio|01 a 14|Número"])).unwrap();
    assert!(!key.variables()[0].is_number);
}

#[test]
fn margins_remarks_and_letter_case_change_nothing() {
    let dictionary = ["1|1|V2007||Sexo|1|Homem", "|||||2|Mulher"];
    let shifted = ["", "||1|1|V2007||Sexo|1|Homem", "|||||||2|Mulher"];
    let parse = |rows: &[&str]| Dictionary::parse(&workbook(rows)).unwrap();
    assert_eq!(parse(&shifted), parse(&dictionary));

    let edited = [
        "ANO|TRIM|UF|Estado|HABITUAL|efetivo|Obs",
        "2019|10-11-12|35|São Paulo|2|2.5|revisto",
        "2020|01-02-03|35|São Paulo|1|1.25",
    ];
    let parse = |rows: &[&str]| Deflators::parse(&workbook(rows)).unwrap();
    assert_eq!(parse(&edited), parse(&QUARTERLY));
}

#[test]
fn moving_quarters_are_not_taken_for_calendar_ones() {
    let deflators = Deflators::parse(&workbook(&QUARTERLY)).unwrap();
    assert_eq!(deflators.factors(quarter("2019Q4"), 35).unwrap(), [2.0, 2.5]);
    assert_eq!(deflators.factors(quarter("2020Q1"), 35).unwrap(), [1.0, 1.25]);
    let missing = deflators.factors(quarter("2020Q4"), 35).unwrap_err().to_string();
    assert!(missing.contains("2020Q4 in UF 35; it runs from 2019Q4 to 2020Q1"), "{missing}");
}

#[test]
fn both_factors_move_to_the_same_prices() {
    let deflators = Deflators::parse(&workbook(&QUARTERLY)).unwrap();
    assert_eq!(deflators.in_prices_of(quarter("2020Q1")).unwrap(), deflators);
    let rebased = deflators.in_prices_of(quarter("2019Q4")).unwrap();
    assert_eq!(rebased.factors(quarter("2020Q1"), 35).unwrap(), [0.5, 0.625]);
    assert!(matches!(deflators.in_prices_of(quarter("2031Q1")), Err(Error::NoDeflator { .. })));
}

#[test]
fn an_annual_table_keeps_the_factors_that_have_a_base() {
    let rows = ["ano|trim|uf|CO1|CO1e|CO2|CO2e|CO3", "2018|1|12|1|1|4|5|3", "2019|4|12|1|1|2|3|1"];
    let rebased =
        Deflators::parse(&workbook(&rows)).unwrap().in_prices_of(quarter("2018Q1")).unwrap();
    assert_eq!(rebased.names(), ["CO2", "CO2e"]);
    assert_eq!(rebased.factors(quarter("2019Q4"), 12).unwrap(), [0.5, 0.75]);
}

#[test]
fn a_faulty_workbook_names_its_fault() {
    for (row, expected) in [
        ("2020|04-05-06|35|x|1", "row 8: `x` is not a valid Habitual"),
        ("2020|04-05-06|35|1|0", "`0` is not a valid Efetivo"),
        ("2020|04-05-06|35|1|", "an empty cell is not a valid Efetivo"),
        ("2020|abril|35|1|1", "`abril` is not a valid trim"),
        ("2020|01-02-03|35|1|1", "a second, different deflator for 2020Q1"),
    ] {
        let error = Deflators::parse(&workbook(&[&QUARTERLY[..], &[row]].concat())).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
    assert!(matches!(Dictionary::parse(&workbook(&QUARTERLY)), Err(Error::NotDictionary { .. })));
    assert!(matches!(Deflators::parse(&workbook(&["a|b"])), Err(Error::NotDeflators { .. })));
}

#[test]
fn documentation_is_found_in_folders_and_zips() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    assert!(matches!(Documentation::open(path("")), Err(Error::NoDocumentation { .. })));

    let deflators = workbook(&QUARTERLY).bytes;
    let mut zip = zip::ZipWriter::new(fs::File::create(path("Dicionario_e_input.zip")).unwrap());
    for (name, bytes) in [
        ("doc/input_PNADC.txt", &b"input\n@0001 Ano $4.\n;"[..]),
        ("doc/input_PNADC.sas", b"input\r\n@0001 Ano $4.\r\n;"),
        ("__MACOSX/._input_PNADC.txt", b"junk"),
        ("deflator_2020.xlsx", &deflators),
    ] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap();
    fs::write(path("deflator_2020.xlsx"), deflators).unwrap();
    fs::write(path("input_PNADC.txt"), "input\r\n@0001 Ano $4.\r\n;").unwrap();
    fs::write(path("deflator_PNS.xlsx"), workbook(&["UF|Deflator"]).bytes).unwrap();
    fs::write(path("PNADC_012020.zip"), "still downloading").unwrap();

    for place in ["", "Dicionario_e_input.zip"] {
        let docs = Documentation::open(path(place)).unwrap();
        assert_eq!(docs.layout().unwrap().unwrap().fields()[0].name, "Ano");
        assert!(docs.deflators().unwrap().is_some() && docs.dictionary().unwrap().is_none());
    }
    fs::write(path("deflator_2019.xlsx"), workbook(&QUARTERLY[..3]).bytes).unwrap();
    let error = Documentation::open(path("")).unwrap().deflators().unwrap_err().to_string();
    assert!(
        error.contains("deflator_2019.xlsx") && error.contains("deflator_2020.xlsx"),
        "{error}"
    );
}
