use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier};

use amostra::{Column, Data, ErrorKind, Observer, Progress, Result};
use rayon::prelude::*;
use stat_types::metadata::LABELS;
use tempfile::TempDir;

const HOMES: &str = "home,sex,income\n1,F,300\n1,M,\n2,F,0\n2,M,100\n";

fn open(text: &str) -> (TempDir, Data) {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("s.csv"), text).unwrap();
    let data = Data::open(folder.path().join("s.csv")).unwrap();
    (folder, data)
}

#[test]
fn a_derived_column_sees_every_row_and_those_before_it() -> Result<()> {
    let (_folder, data) = open(HOMES);
    let data = data
        .derive("income = coalesce(Income, 0)")?
        .derive("each = avg(income) over (partition by home)")?
        .filter("sex = 'F'")?;
    assert_eq!(data.names(), ["home", "sex", "income", "each"]);
    assert_eq!(*data.read(&["EACH"])?.numbers("EACH")?, [150.0, 50.0]);
    assert_eq!(data.read_all(&["each"])?.selected(), Some(&[true, false, true, false][..]));
    assert_eq!(data.derivations_of(&["income"])?, ["\"income\" = coalesce(Income, 0)"]);
    Ok(())
}

#[test]
fn window_keys_part_every_household() -> Result<()> {
    let (_folder, data) = open(HOMES);
    let data = data.part_windows_by("sex")?.derive("size = count(*) over (partition by home)")?;
    assert_eq!(*data.read(&["size"])?.numbers("size")?, [1.0; 4]);
    assert_eq!(data.notes(), ["a window stays within each `sex`"]);
    Ok(())
}

#[test]
fn an_undefined_value_is_an_error_only_in_the_rows_analysed() -> Result<()> {
    let (_folder, data) = open(HOMES);
    let data = data.derive("wage = log(income)")?;
    let message = data.read(&["wage"]).unwrap_err().to_string();
    assert!(
        message.contains("`wage = log(income)`") && message.contains("s.csv, line 4"),
        "{message}"
    );

    let data = data.filter("income > 0")?;
    assert!(data.read_all(&["wage"])?.numbers("wage")?[2].is_nan());
    Ok(())
}

#[test]
fn a_fault_is_traced_through_filters_to_its_line() -> Result<()> {
    let (_folder, data) = open("w,y\n1,1\n1,\n5,2\n-2.5,3\n");
    let data = data.filter("w < 5")?;
    let frame = data.read(&["w", "y"])?.complete(&["y"])?;
    assert_eq!((frame.len(), frame.dropped()), (2, 1));
    let message = frame.weights("w").unwrap_err().to_string();
    assert!(message.contains("s.csv, line 5: column `w` holds -2.5"), "{message}");
    Ok(())
}

#[test]
fn a_filter_that_nothing_meets_hints_at_the_spelling() -> Result<()> {
    let (_folder, data) = open(HOMES);
    let message = data.filter("sex = 'f'")?.read(&["income"]).unwrap_err().to_string();
    assert!(message.ends_with("no row of `sex` equals 'f'; it has 'F'"), "{message}");
    Ok(())
}

#[test]
fn a_misspelt_derived_column_is_suggested() -> Result<()> {
    let (_folder, data) = open(HOMES);
    let error = data.derive("doubled = 2 * income")?.read(&["dobled"]).unwrap_err();
    assert!(error.kind() == ErrorKind::Usage && error.to_string().contains("doubled"), "{error}");
    Ok(())
}

fn numbers(data: &Data, name: &str) -> Vec<f64> {
    data.read(&[name]).unwrap().numbers(name).unwrap().to_vec()
}

#[test]
fn deriving_and_filtering_leave_the_old_table_whole() -> Result<()> {
    let (_folder, data) = open("x\n1\n2\n3\n");
    let doubled = data.derive("y = 2 * x")?;
    let tripled = data.derive("y = 3 * x")?;
    assert!(doubled.derive("z = nothing").is_err() && doubled.filter("y >").is_err());
    assert!(doubled.derive("z = 1 / (x - 1)")?.read(&["z"]).is_err());
    assert_eq!(numbers(&doubled.filter("y > 2")?, "y"), [4.0, 6.0]);
    assert_eq!(numbers(&tripled, "y"), [3.0, 6.0, 9.0]);
    assert_eq!(numbers(&doubled, "y"), [2.0, 4.0, 6.0]);
    assert_eq!(data.names(), ["x"]);

    let address = |data: &Data| Ok::<_, amostra::Error>(data.read(&["x"])?.column("x")?.array());
    assert!(address(&data)?.to_data().ptr_eq(&address(&tripled)?.to_data()));
    Ok(())
}

#[test]
fn a_filter_keeps_the_meaning_that_it_had() -> Result<()> {
    let (_folder, data) = open("x\n0\n1\n100\n");
    let positive = data.filter("x > 0")?;
    assert_eq!(numbers(&positive.derive("x = 0 - x")?, "x"), [-1.0, -100.0]);
    assert_eq!(numbers(&positive.derive("l = log(x)")?.filter("l < 1")?, "x"), [1.0]);
    assert_eq!(numbers(&data.filter("log(x) < 1")?.filter("x > 0")?, "x"), [1.0]);
    Ok(())
}

#[test]
fn labels_given_later_reach_a_column_that_was_computed_without_them() -> Result<()> {
    let (_folder, data) = open("sex\nF\nM\n");
    let bare = data.derive("woman = sex = 'Woman'")?;
    assert_eq!(numbers(&bare, "woman"), [0.0, 0.0]);
    let labelled = bare.clone().annotate("sex", LABELS, r#"{"F": "Woman"}"#.into());
    assert_eq!(numbers(&labelled, "woman"), [1.0, 0.0]);
    assert_eq!(numbers(&bare, "woman"), [0.0, 0.0]);
    Ok(())
}

#[test]
fn a_question_has_the_notes_of_what_it_reads_and_no_others() -> Result<()> {
    let (_folder, data) = open(HOMES);
    let data = data.with_note("opened".into());
    let data = data.derive("other = sex = 'X'")?.derive("twice = 2 * other")?;
    let notes_of = |name: &str| {
        let question = data.for_question(&Progress::default());
        let frame = question.read(&[name]).unwrap();
        frame.data().note(format!("asked for {name}"));
        question.notes()
    };
    let expected = ["opened", "no row of `sex` equals 'X'", "asked for twice"];
    assert_eq!(notes_of("twice"), expected);
    assert_eq!(notes_of("home"), ["opened", "asked for home"]);
    assert_eq!(notes_of("twice"), expected);
    assert_eq!(data.notes(), ["opened"]);
    Ok(())
}

/// A table of the numbers below 1,000, with their squares computed on rayon's threads.
fn squares(runs: &Arc<AtomicUsize>) -> Result<Data> {
    let (runs, x) = (Arc::clone(runs), Column::of_wholes("x", 0..1000));
    Data::from_batch(Column::into_batch([x])?).compute("square", &["x"], move |frame| {
        runs.fetch_add(1, Ordering::Relaxed);
        let squares: Vec<f64> = frame.numbers("x")?.par_iter().map(|x| x * x).collect();
        Ok(Column::of_numbers("", squares))
    })
}

fn check_sum_of_squares(data: &Data, n: usize) {
    let part = data.for_question(&Progress::default()).filter(&format!("x <= {n}")).unwrap();
    let sum: f64 = numbers(&part, "square").iter().sum();
    assert_eq!(sum, (n * (n + 1) * (2 * n + 1) / 6) as f64);
}

#[test]
fn threads_share_a_table_and_compute_each_column_once() -> Result<()> {
    let runs = Arc::default();
    let (data, start) = (&squares(&runs)?, &Barrier::new(8));
    std::thread::scope(|scope| {
        for n in 1..=8 {
            scope.spawn(move || {
                start.wait();
                check_sum_of_squares(data, 100 * n);
            });
        }
    });
    assert_eq!(runs.load(Ordering::Relaxed), 1);
    Ok(())
}

#[test]
fn questions_on_rayons_own_threads_do_not_wait_for_each_other() -> Result<()> {
    for _ in 0..10 {
        let data = squares(&Arc::default())?;
        std::thread::scope(|scope| {
            scope.spawn(|| check_sum_of_squares(&data, 999));
            (0..16).into_par_iter().for_each(|n| check_sum_of_squares(&data, n));
        });
    }
    Ok(())
}

#[test]
fn floats_that_may_have_lost_digits_are_no_identifiers() -> Result<()> {
    let (_folder, data) = open("psu,person\n350000016,1\n350000016,2\n");
    let data =
        data.derive("exact = psu * 100000000 + person")?.derive("float = psu * 1e8 + person")?;
    let frame = data.read(&["exact", "float"])?;
    assert_eq!(frame.identifiers("exact")?.count(), 2);
    assert!(frame.identifiers("float").is_err() && frame.keys(&["float"]).is_err());
    Ok(())
}

#[test]
fn a_stream_of_batches_is_one_table() -> Result<()> {
    let batch = |values: [i64; 2]| Column::into_batch([Column::of_wholes("x", values)]).unwrap();
    let batches = [batch([1, 2]), batch([3, 4])];
    let schema = batches[0].schema();
    let data = Data::from_stream(arrow_array::RecordBatchIterator::new(batches.map(Ok), schema))?;
    assert_eq!(numbers(&data.derive("all = sum(x) over ()")?.filter("x > 3")?, "all"), [10.0]);
    Ok(())
}

#[test]
fn a_stopped_question_leaves_the_table_whole() -> Result<()> {
    struct Stopped;
    impl Observer for Stopped {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    let (_folder, data) = open("x\n1\n2\n");
    data.load(&["x"])?;
    let data = data.derive("y = 2 * x")?;
    let error = data.for_question(&Progress::to(Stopped)).read(&["y"]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    assert_eq!(numbers(&data, "y"), [2.0, 4.0]);
    Ok(())
}

#[test]
fn a_foreign_filter_is_no_column_and_hides_none() -> Result<()> {
    let (_folder, data) = open(HOMES);
    let odd = |rows| Ok(Column::of_booleans("", (0..rows).map(|row| row % 2 == 1)));
    let data = data.with_foreign_filter("home", &["home"], odd)?;
    assert_eq!(data.names(), ["home", "sex", "income"]);
    assert_eq!(*data.read(&["home"])?.numbers("home")?, [1.0, 2.0]);
    Ok(())
}
