//! Saved models. The files in `tests/models` were fitted to California's schools, and written in the
//! format that their names end in. They stand for those on users' disks: never write them again.

use amostra::model::{Model, Predict};
use amostra::regression::Regression;
use amostra::{Column, Data, Options, Report, Result};
use rand::RngExt;
use stat_types::metadata::{CATEGORIES, LABELS};

const HEADER: usize = b"amostra model\n".len() + 8;

/// Each file, a column, and its first two values for `apisrs.csv`. Those of the regressions and the
/// tree are R 4.5.3's (`lm`, `glm`, tree 1.0-45); the forests' are what they gave when saved.
const SAVED: [(&str, &str, [f64; 2]); 10] = [
    // `api00 ~ j + I(cast(ell - 1 || 5 as int))`, with `j = cnum + 1 || 0 * meals`.
    ("joins-1", "prediction", [652.865086968, 758.928991585]),
    ("lm-1", "prediction", [581.387698192, 835.404577549]),
    ("logistic-1", "p_Yes", [0.299552911566, 0.784858035030]),
    ("poisson-1", "prediction", [386.641962596, 407.168194251]),
    ("tree-1", "prediction", [543.125, 832.666666667]),
    ("forest-1", "p_H", [0.779166666667, 0.017714694394]),
    ("binary-forest-1", "p_Yes", [0.357142857143, 0.928270042194]),
    // `api00 ~ ns(meals, 3) + poly(ell, 2) + stype`, with sandwich's HC1.
    ("splines-2", "prediction", [547.971003825, 829.084883358]),
    ("splines-2", "std_error", [12.5548490472, 16.1420364085]),
    // `api00 ~ meals | cnum + stype:awards`, on `apipop.csv`.
    ("absorbed-2", "prediction", [575.630626477, 847.156465062]),
];

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/models/{name}.model", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn schools() -> arrow_array::RecordBatch {
    let data =
        Data::open(format!("{}/../../fixtures/apisrs.csv", env!("CARGO_MANIFEST_DIR"))).unwrap();
    data.read(&data.names()).unwrap().batch().unwrap().slice(0, 10)
}

fn predict(bytes: &[u8], schools: &arrow_array::RecordBatch) -> Result<Report> {
    Predict::new(Model::from_bytes(bytes)?)
        .run(&Data::from_batch(schools.clone()), &Options::default())
}

#[test]
fn files_of_each_format_predict_as_they_did_also_when_saved_again() {
    for (name, column, expected) in SAVED {
        let bytes = bytes(name);
        let found = predict(&bytes, &schools()).unwrap().numbers(column).unwrap();
        assert!(
            found
                .iter()
                .zip(expected)
                .all(|(found, expected)| (found / expected - 1.0).abs() < 1e-8),
            "{name}: {found:?}"
        );
        let model = Model::from_bytes(&bytes).unwrap();
        assert!(Model::from_bytes(&model.to_bytes().unwrap()).unwrap() == model, "{name}");
    }
}

#[test]
fn a_model_of_the_first_format_still_counts_with_labelled_codes() {
    let model = Model::from_bytes(&bytes("joins-1")).unwrap();
    let mut data = Data::from_batch(schools());
    for column in ["cnum", "ell"] {
        data = data.annotate(column, LABELS, r#"{"1": "one"}"#.into());
    }
    let report = Predict::new(model).run(&data, &Options::default()).unwrap();
    assert!((report.numbers("prediction").unwrap()[0] - 652.865086968).abs() < 1e-8);
}

/// The model is `api00 ~ m`, with `m = avg(api00) over (partition by cnum)`.
#[test]
fn no_predictor_is_rebuilt_from_the_response_of_the_new_table() {
    let message = predict(&bytes("leak-1"), &schools()).unwrap_err().to_string();
    assert!(message.contains("is made from the response"), "{message}");

    // Least squares on a row's own group mean has an intercept of 0 and a slope of 1.
    let data = Data::from_batch(schools()).derive("m = 600").unwrap();
    let model = Model::from_bytes(&bytes("leak-1")).unwrap();
    let report = Predict::new(model).run(&data, &Options::default()).unwrap();
    assert!((report.numbers("prediction").unwrap()[0] - 600.0).abs() < 1e-8);
}

#[test]
fn any_cut_or_changed_byte_is_refused() {
    for (name, ..) in SAVED {
        let mut bytes = bytes(name);
        for at in 0..bytes.len() {
            assert!(Model::from_bytes(&bytes[..at]).is_err(), "{name} cut at {at}");
            bytes[at] ^= 1 << (at % 8);
            assert!(Model::from_bytes(&bytes).is_err(), "{name} changed at {at}");
            bytes[at] ^= 1 << (at % 8);
        }
    }
}

#[test]
fn a_newer_format_asks_for_an_update() {
    let mut bytes = bytes("tree-1");
    bytes[HEADER - 8] = 3;
    assert!(
        Model::from_bytes(&bytes).unwrap_err().to_string().contains("format 3, which is newer")
    );
}

/// With the checksum mended, damage reaches the decoder, the checks behind it, and prediction.
#[test]
fn damage_under_a_valid_checksum_never_panics() {
    let (mut rng, schools) = (stat_math::random::stream(1.into(), 0), schools());
    for (name, ..) in SAVED {
        let formats = [bytes(name), Model::from_bytes(&bytes(name)).unwrap().to_bytes().unwrap()];
        let mut refused = 0;
        for round in 0..1500 {
            let mut bytes = formats[round % 2].clone();
            for _ in 0..rng.random_range(1..3) {
                let at = rng.random_range(HEADER..bytes.len());
                match rng.random_range(0..6) {
                    0 => drop(bytes.remove(at)),
                    1 => drop(bytes.splice(at..at, [0xff; 4])),
                    2 => bytes[at] = rng.random(),
                    3 => bytes[at] = rng.random_range(b'0'..=b'9'),
                    _ => bytes[at] ^= 1 << rng.random_range(0..3),
                }
            }
            let checksum = crc32fast::hash(&bytes[HEADER..]).to_le_bytes();
            bytes[HEADER - 4..HEADER].copy_from_slice(&checksum);
            match predict(&bytes, &schools) {
                Ok(report) => assert_eq!(report.rows.num_rows(), schools.num_rows()),
                Err(_) => refused += 1,
            }
        }
        assert!((1..1500).contains(&refused), "{name}: {refused} refused");
    }
}

#[test]
fn a_model_remembers_the_labels_and_the_order_that_its_expressions_use() -> Result<()> {
    let bare = Data::from_batch(Column::into_batch([
        Column::of_numbers("y", vec![0.0, 1.0, 10.0, 11.0, 10.0]),
        Column::of_wholes("sex", [1, 2, 1, 2, 1]),
        Column::of_texts("school", ["low", "low", "mid", "high", "high"].map(Some)),
    ])?);
    let data = (bare.clone())
        .annotate("sex", LABELS, r#"{"1": "man", "2": "woman"}"#.into())
        .annotate("school", CATEGORIES, r#"["low", "mid", "high"]"#.into())
        .derive("woman = sex = 'woman'")?;
    let regression = Regression::new("y ~ woman + I(school >= 'mid')");
    let options = Options { model: true, ..Options::default() };
    let model = regression.run(&data, &options)?.model.unwrap();
    let model = Model::from_bytes(&model.to_bytes()?)?;
    let found = Predict::new(model).run(&bare, &Options::default())?.numbers("prediction")?;
    for (found, expected) in found.iter().zip([0.0, 1.0, 10.0, 11.0, 10.0]) {
        assert!((found - expected).abs() < 1e-9, "{found} for {expected}");
    }
    Ok(())
}

#[test]
fn a_level_outside_the_order_of_a_fit_costs_only_its_own_rows() -> Result<()> {
    let table = |sizes: &[&str], y: Vec<f64>| {
        let sizes = Column::of_texts("size", sizes.iter().map(Some));
        Column::into_batch(vec![sizes, Column::of_numbers("y", y)]).map(Data::from_batch)
    };
    let data = table(&["small", "large", "small", "large"], vec![1.0, 5.0, 3.0, 9.0])?;
    let options = Options { model: true, ..Options::default() };
    let fit = Regression::new("y ~ size")
        .run(&data.with_levels("size", &["small", "large"])?, &options)?;
    let new = table(&["large", "huge", "small"], vec![0.0; 3])?;
    let found =
        Predict::new(fit.model.unwrap()).run(&new, &Options::default())?.numbers("prediction")?;
    assert!((found[0] - 7.0).abs() < 1e-12 && found[1].is_nan() && (found[2] - 2.0).abs() < 1e-12);
    Ok(())
}

#[test]
fn a_foreign_predictor_may_not_be_made_from_the_response() -> Result<()> {
    let ones = |rows| Ok(Column::of_numbers("z", vec![1.0; rows]));
    let data = Data::from_batch(schools()).with_foreign_column("z", &["api00"], ones)?;
    let error = Regression::new("api00 ~ meals + z").run(&data, &Options::default()).unwrap_err();
    assert!(error.to_string().contains("computed from the values of the response"), "{error}");
    Ok(())
}
