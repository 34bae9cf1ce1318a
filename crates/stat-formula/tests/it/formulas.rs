//! Column names and values are those of `model.matrix` in R 4, with `a[b]` for R's `ab`.

use arrow_array::RecordBatch;
use proptest::prelude::*;
use stat_formula::{Block, Column, Formula, FormulaError, MAX_LEVELS, ModelMatrix, Terms};

const NAMES: [&str; 6] = ["y", "x", "z", "a", "b", "odd name"];

fn table() -> RecordBatch {
    Column::into_batch([
        Column::of_numbers("y", vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0]),
        Column::of_numbers("x", vec![0.5, 1.0, 1.5, 2.0, 2.5, 3.0]),
        Column::of_wholes("z", [10, 2, 10, 0, 2, 0]),
        Column::of_texts("a", ["p", "q", "r", "p", "q", "r"].map(Some)),
        Column::of_texts("b", ["u", "u", "u", "v", "v", "v"].map(Some)),
        Column::of_booleans("odd name", [true, false, true, true, false, false]),
    ])
    .unwrap()
}

fn terms(text: &str) -> Result<Terms, FormulaError> {
    Formula::parse(text)?.terms(&NAMES)
}

fn matrix(text: &str) -> Result<ModelMatrix, FormulaError> {
    let (fitted, values) = terms(text)?.fit(&table())?;
    fitted.matrix(&values)
}

fn columns(matrix: &ModelMatrix) -> Vec<Vec<f64>> {
    let of_block = |block: &Block| match block {
        Block::Numbers(numbers) => vec![numbers.to_vec()],
        Block::Levels { names, codes, times } => {
            let value = |level: usize, row: usize| {
                f64::from(codes[row] as usize == level) * times.as_ref().map_or(1.0, |all| all[row])
            };
            let named = (0..names.len()).filter(|&level| names[level].is_some());
            named.map(|level| (0..codes.len()).map(|row| value(level, row)).collect()).collect()
        }
        other => panic!("{other:?}"),
    };
    matrix.terms().iter().flat_map(|term| of_block(&term.block)).collect()
}

#[test]
fn columns_are_those_of_r() {
    let cases = [
        ("y ~ 1", "(Intercept)"),
        ("y ~ x * a + z", "(Intercept) x a[q] a[r] z x:a[q] x:a[r]"),
        ("y ~ a * b", "(Intercept) a[q] a[r] b[v] a[q]:b[v] a[r]:b[v]"),
        ("y ~ b:a + a", "(Intercept) a[q] a[r] b[v]:a[p] b[v]:a[q] b[v]:a[r]"),
        ("y ~ a/x", "(Intercept) a[q] a[r] a[p]:x a[q]:x a[r]:x"),
        ("y ~ x + a + b - 1", "x a[p] a[q] a[r] b[v]"),
        ("y ~ 0 + a:b", "a[p]:b[u] a[q]:b[u] a[r]:b[u] a[p]:b[v] a[q]:b[v] a[r]:b[v]"),
        ("y ~ -1 + x:b + x:a", "x:b[u] x:b[v] x:a[q] x:a[r]"),
        ("y ~ (x + z + b)^2 - x:z", "(Intercept) x z b[v] x:b[v] z:b[v]"),
        ("log(y) ~ . - a - `odd name`", "(Intercept) x z b[v]"),
        ("y ~ factor(z)", "(Intercept) z[2] z[10]"),
        ("y ~ factor(z, ref = 2) + factor(a, ref='r')", "(Intercept) z[0] z[10] a[p] a[q]"),
        ("y ~ x + I(x^2) + I(x ^ 2) + offset(log(x))", "(Intercept) x I(x^2)"),
        ("y ~ factor(x > 1)", "(Intercept) x > 1[true]"),
    ];
    for (text, expected) in cases {
        assert_eq!(matrix(text).unwrap().names().join(" "), expected, "{text}");
    }
}

/// Where a condition has a single column, as R's `lTRUE`, it keeps its bare name.
#[test]
fn a_condition_is_coded_as_in_r() {
    let cases = [
        ("y ~ L * x", "(Intercept) L x L:x"),
        ("y ~ L / x", "(Intercept) L[true] L[false]:x L[true]:x"),
        ("y ~ x:L", "(Intercept) x:L[false] x:L[true]"),
        ("y ~ x + x:L", "(Intercept) x x:L"),
        ("y ~ 0 + L + b", "L[false] L[true] b[v]"),
        ("y ~ 0 + b + L", "b[u] b[v] L"),
        ("y ~ b + b:L", "(Intercept) b[v] b[u]:L b[v]:L"),
        ("y ~ L / b + I(x > 1)", "(Intercept) L[true] I(x > 1) L[false]:b[v] L[true]:b[v]"),
    ];
    for (text, expected) in cases {
        let names = matrix(&text.replace('L', "`odd name`")).unwrap().names().join(" ");
        assert_eq!(names.replace("odd name", "L"), expected, "{text}");
    }

    let (fitted, _) = terms("y ~ x:`odd name`").unwrap().fit(&table()).unwrap();
    let new = [Column::of_wholes("x", [3, 4]), Column::of_wholes("odd name", [1, 0])];
    let values = fitted.values(&Column::into_batch(new).unwrap()).unwrap();
    assert_eq!(columns(&fitted.matrix(&values).unwrap()), [[0.0, 4.0], [3.0, 0.0]]);
}

#[test]
fn a_long_identifier_is_not_taken_for_its_neighbour() {
    let ids = |ids: [i64; 2]| Column::into_batch([Column::of_wholes("z", ids)]).unwrap();
    let (fitted, _) = terms("y ~ factor(z)").unwrap().fit(&ids([1 << 53, 5])).unwrap();
    let values = fitted.values(&ids([(1 << 53) + 1, 5])).unwrap();
    assert!(matches!(fitted.matrix(&values), Err(FormulaError::UnseenLevel { row: 0, .. })));
}

#[test]
fn interactions_multiply_their_parts() {
    let all = matrix("y ~ x * factor(a, ref = q) * b + offset(z) + offset(x)").unwrap();
    let (names, values) = (all.names(), columns(&all));
    let column = |name: &str| &values[names.iter().position(|own| own == name).unwrap() - 1];
    assert_eq!(names.len(), 12);
    assert_eq!(column("a[r]"), &[0.0, 0.0, 1.0, 0.0, 0.0, 1.0]);
    for name in names.iter().filter(|name| name.contains(':')) {
        let product = |row| name.split(':').map(|part| column(part)[row]).product::<f64>();
        assert_eq!(column(name), &(0..6).map(product).collect::<Vec<_>>(), "{name}");
    }
    assert_eq!(all.offset().unwrap(), [10.5, 3.0, 11.5, 2.0, 4.5, 3.0]);
}

#[test]
fn new_data_gets_the_fitted_columns() {
    let (fitted, _) =
        terms("y ~ a + factor(z) + log(`odd name` + 1)").unwrap().fit(&table()).unwrap();
    let new = |a: [Option<&str>; 2]| {
        let z = Column::of_texts("z", [Some("010"), Some("2.0")]);
        let columns = [z, Column::of_texts("a", a), Column::of_wholes("odd name", [0, 0])];
        fitted.matrix(&fitted.values(&Column::into_batch(columns).unwrap())?)
    };
    let expected = [[0.0, 0.0], [1.0, 1.0], [0.0, 1.0], [1.0, 0.0], [0.0, 0.0]];
    assert_eq!(columns(&new([Some("r"), Some("r")]).unwrap()), expected);
    assert!(matches!(new([Some("r"), Some("s")]), Err(FormulaError::UnseenLevel { row: 1, .. })));
    assert!(matches!(new([None, Some("p")]), Err(FormulaError::Missing { row: 0, .. })));
}

#[test]
fn a_fitted_formula_survives_saving_and_damage_is_refused() {
    use stat_formula::FittedFormula;

    let (fitted, _) =
        terms("log(y) ~ sqrt(x) * factor(a, ref = r)").unwrap().fit(&table()).unwrap();
    let saved = serde_json::to_string(&fitted).unwrap();
    assert_eq!(serde_json::from_str::<FittedFormula>(&saved).unwrap(), fitted);
    for (sound, damaged) in [
        ("[0,1]", "[0,7]"),
        ("\"reference\":2", "\"reference\":3"),
        ("\"code\":\"q\"", "\"code\":\"p\""),
        ("\"is_factor\":true", "\"is_factor\":false"),
        ("\"expression\":\"sqrt(x)\"", "\"expression\":\"sum(x) over ()\""),
    ] {
        assert!(serde_json::from_str::<FittedFormula>(&saved.replace(sound, damaged)).is_err());
    }
}

#[test]
fn syntax_errors_point_at_the_place() {
    let cases = [
        ("y ~ x + * z", "y ~ x + ▸* z", "expected a term"),
        ("y ~ (x + z", "y ~ ▸(x + z", "never closed"),
        ("y ~ odd name", "y ~ odd ▸name", "backticks"),
        ("y ~ x^2", "y ~ x▸^2", "I(x^2)"),
        ("y ~ 2 * x", "y ~ ▸2 * x", "I(…)"),
        ("é = x", "é ▸= x", "expected `~`"),
        ("y ~ x + (1 | a)", "(1 ▸| a)", "outside brackets"),
        ("y ~ x | a[z]", "a▸[z]", "slopes"),
        ("y ~ x | a | z ~ b", "a ▸| z", "instrumental"),
        ("y ~ x | ns(z, 2)", "| ▸ns", "only factors"),
        ("cbind(y) ~ x", "cbind▸(y)", "successes and the failures"),
        ("y ~ logg(x)", "y ~ ▸logg(x)", "no function"),
        ("y ~ C(g)", "y ~ ▸C(g)", "factor(x)"),
        ("np.log(y) ~ x", "▸np.log(y)", "without `np.`"),
        ("y ~ I(x - avg(x) over ())", "y ~ ▸I(x - avg(x) over ())", "derive"),
    ];
    for (text, place, words) in cases {
        let message = Formula::parse(text).unwrap_err().to_string();
        assert!(message.contains(place) && message.contains(words), "{message}");
    }
}

#[test]
fn bad_data_names_the_term() {
    assert_eq!(
        matrix("y ~ log(z)").unwrap_err(),
        FormulaError::NoLogarithm { term: "log(z)".into(), row: 3 }
    );
    assert_eq!(matrix("y ~ I(x / z)").unwrap_err().row(), Some(3));
    assert!(matches!(matrix("y ~ x + y"), Err(FormulaError::ResponseAsPredictor(_))));
    assert!(matrix("y ~ factor(a, ref = s)").unwrap_err().to_string().contains("p, q, r"));

    let ids = Column::into_batch([Column::of_wholes("z", 0..=MAX_LEVELS as i64)]).unwrap();
    let (fitted, values) = terms("y ~ factor(z)").unwrap().fit(&ids).unwrap();
    assert!(matches!(fitted.matrix(&values), Err(FormulaError::TooManyLevels { .. })));
}

#[test]
fn rows_are_complete_by_their_terms_not_their_columns() {
    let terms = terms("y ~ nullif(z, 2) + coalesce(nullif(z, 0), 1)").unwrap();
    let complete = terms.complete(&table()).unwrap().unwrap();
    assert_eq!(complete.set_indices().collect::<Vec<_>>(), [0, 2, 3, 5]);
}

#[test]
fn terms_are_found_in_any_spelling() {
    let terms = terms("y ~ factor(z) * a + log(x)").unwrap();
    let found =
        ["z", "factor(z)", "A", "log( x )", "a:z", "x", "z + a"].map(|name| terms.find_terms(name));
    let expected = [&[0][..], &[0], &[1], &[2], &[3], &[], &[0, 1]];
    assert_eq!(found.map(Option::unwrap_or_default), expected);
}

#[test]
fn sizes_past_the_limits_are_refused() {
    let names: Vec<String> = (0..20_000).map(|at| format!("g{at}")).collect();
    let expand = |text: &str| Formula::parse(text)?.terms(&names);
    assert_eq!(expand("g0 ~ .").unwrap().variables().len(), 19_999);
    assert_eq!(expand(&format!("g0 ~ {}", names[1..].join("+"))).unwrap().terms().len(), 19_999);
    assert_eq!(expand("g0 ~ .^2"), Err(FormulaError::TooManyTerms));
    assert_eq!(
        expand(&format!("g0 ~ {}", names[1..40].join("*"))),
        Err(FormulaError::TooManyTerms)
    );
    assert!(expand(&format!("g0 ~ {}g1", "(".repeat(100_000))).is_err());
}

proptest! {
    #[test]
    fn no_text_panics(text in r"(y|log\(y\)|cbind\(y,|é)?( ?~ ?)?([xzab.012é`'(),=+*:/^ |-]|ns\(|poly\(|knots=|factor\(|I\(|offset\(|ref=){0,14}") {
        if let Ok(matrix) = matrix(&text) {
            let width = usize::from(matrix.has_intercept()) + columns(&matrix).len();
            prop_assert_eq!(matrix.names().len(), width);
        }
    }
}
