//! Tables that are large enough to be shared among threads, against plain loops.

use std::collections::HashMap;

use arrow_array::RecordBatch;
use stat_formula::{Column, Error, Expr, Scope};

/// One more than a whole number of blocks.
const ROWS: usize = 9 * 8192 + 1;

fn mixed(row: usize, bound: u64) -> i64 {
    (((row as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 20) % bound) as i64
}

fn x(row: usize) -> Option<f64> {
    (!row.is_multiple_of(7)).then(|| mixed(row, 1001) as f64 / 10.0 - 50.0)
}

/// Keeps its columns, as the table of an analysis does.
struct Table(Vec<Column>);

impl Scope for Table {
    fn rows(&self) -> usize {
        ROWS
    }

    fn column(&self, name: &str) -> Result<Column, Error> {
        Ok(self.0.iter().find(|column| column.name() == name).unwrap().clone())
    }
}

fn table() -> Table {
    let rows = || 0..ROWS;
    Table(vec![
        Column::of_numbers("x", rows().map(|row| x(row).unwrap_or(f64::NAN)).collect::<Vec<_>>()),
        Column::of_wholes("row", rows().map(|row| row as i64)),
        Column::of_wholes("a", rows().map(|row| mixed(row, 3001) - 100)),
        Column::of_wholes("b", rows().map(|row| mixed(row, 13))),
        Column::of_wholes("sparse", rows().map(|row| mixed(row, 5003) * 1_000_003)),
        Column::of_wholes("gaps", rows().map(|row| Some(mixed(row, 17)).filter(|&own| own != 3))),
        Column::of_texts("word", rows().map(|row| Some(format!("w{}", mixed(row, 101))))),
    ])
}

fn evaluate(table: &dyn Scope, text: &str) -> Column {
    Expr::parse(text).unwrap().evaluate(table).unwrap()
}

fn texts(column: &Column) -> Vec<Option<String>> {
    (0..column.len()).map(|row| column.text(row).map(Into::into)).collect()
}

#[test]
fn windows_equal_a_loop_over_each_partition_on_any_number_of_threads() {
    let table = table();
    for keys in ["a, b", "a, gaps", "b, word", "sparse, a"] {
        let parts: Vec<_> =
            keys.split(", ").map(|key| texts(&table.column(key).unwrap())).collect();
        let key = |row: usize| (&parts[0][row], &parts[1][row]);
        let mut values: HashMap<_, Vec<f64>> = HashMap::new();
        (0..ROWS).for_each(|row| values.entry(key(row)).or_default().extend(x(row)));
        let check = |name: &str, expected: fn(&[f64]) -> Option<f64>| {
            let of_keys: HashMap<_, _> =
                values.iter().map(|(key, all)| (key, expected(all))).collect();
            for threads in [1, 3] {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                let window = format!("{name}(x) over (partition by {keys})");
                let found = pool.install(|| evaluate(&table, &window).numbers().unwrap());
                let found = found.iter().map(|own| Some(*own).filter(|own| !own.is_nan()));
                assert!(found.eq((0..ROWS).map(|row| of_keys[&key(row)])), "{window}");
            }
        };
        check("count", |all| Some(all.len() as f64));
        check("min", |all| all.iter().copied().reduce(f64::min));
        check("avg", |all| Some(all.iter().copied().reduce(|a, b| a + b)? / all.len() as f64));
    }
}

#[test]
fn extremes_and_counts_of_whole_numbers_equal_those_of_floats() {
    let table = table();
    for window in [
        "min(A) over (partition by b)",
        "max(A) over (partition by row % 70000 order by b)",
        "count(A) over (partition by row % 70000)",
    ] {
        let [wholes, floats] =
            ["a", "a / 1"].map(|own| evaluate(&table, &window.replace('A', own)));
        assert_eq!(texts(&wholes), texts(&floats), "{window}");
    }
    let pairs = evaluate(&table, "count(*) over (partition by row % 70000)").numbers().unwrap();
    assert!(
        (0..ROWS).all(|row| pairs[row] == if row % 70_000 < ROWS - 70_000 { 2.0 } else { 1.0 })
    );
}

#[test]
fn a_row_has_the_value_that_it_has_in_a_small_table() {
    let large = table();
    let batch: RecordBatch = Column::into_batch(large.0.clone()).unwrap();
    for text in [
        "a * b + gaps % 5",
        "x > 0 and log(x) > 1 or gaps is null",
        "case when b = 0 then -1 when x > 0 then a / b end",
        "case when word = 'w7' then sqrt(abs(x)) else coalesce(x, a) end",
        "row * 1000000000000 + 1",
        "a || '-' || gaps || word",
        "substr(upper(word), b + 1, 2)",
        "case when x > 0 then word when b = 1 then 'one' else gaps end",
    ] {
        let whole = texts(&evaluate(&large, text));
        for start in [0, 8100, ROWS - 200] {
            let small = evaluate(&batch.slice(start, 200), text);
            assert_eq!(whole[start..][..200], texts(&small), "{text} from {start}");
        }
    }
    let selected = Expr::parse("x >= 10").unwrap().select(&large).unwrap();
    assert!(selected.into_iter().eq((0..ROWS).map(|row| x(row) >= Some(10.0))));
    let fault = Expr::parse("1 / (row - 70000) > 0").unwrap().select(&large).unwrap_err();
    assert_eq!(fault.row(), Some(70_000));
}

#[test]
fn joined_texts_that_are_equal_are_one_category() {
    let parts = [Column::of_wholes("a", [1, 11, 1]), Column::of_wholes("b", [11, 1, 2])];
    let joined = evaluate(&Column::into_batch(parts).unwrap(), "a || b");
    assert_eq!(joined.groups().codes(), [1, 1, 0]);
}
