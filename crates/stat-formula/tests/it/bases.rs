//! `ns` and `poly` on new rows, against `predict` of those bases in R 4.5.3.

use stat_formula::{Block, Column, FittedFormula, Formula, FormulaError};

const X: [f64; 10] = [1.0, 2.0, 4.0, 7.0, 11.0, 16.0, 22.0, 29.0, 37.0, 46.0];

fn fit(right: &str, x: &[f64]) -> Result<FittedFormula, FormulaError> {
    let groups = (0..x.len()).map(|row| Some(["a", "b"][row % 2]));
    let table =
        Column::into_batch([Column::of_numbers("x", x.to_vec()), Column::of_texts("g", groups)])?;
    Ok(Formula::parse(&format!("y ~ {right}"))?.terms(&["y", "x", "g"])?.fit(&table)?.0)
}

/// Column after column.
fn at(formula: &FittedFormula, x: &[f64]) -> Vec<f64> {
    let table = Column::into_batch([Column::of_numbers("x", x.to_vec())]).unwrap();
    let matrix = formula.matrix(&formula.values(&table).unwrap()).unwrap();
    let numbers = matrix.terms().iter().flat_map(|term| match &term.block {
        Block::Numbers(numbers) => numbers.to_vec(),
        other => panic!("{other:?}"),
    });
    numbers.collect()
}

#[test]
fn bases_are_those_of_r_also_beyond_the_data_and_once_saved() {
    let cases = [
        ("ns(x, 1)", "-0.07126966451 0.07126966451 0.338530906422 1.05122755152"),
        (
            "ns(x, df = 2)",
            "-0.166229385259 0.163908486254 0.554643885793 0.0142595265569 0.0965202882147 \
             -0.0937045690793 -0.17343480107 1.53365575877",
        ),
        (
            "ns(x, 5)",
            "0 0.154935230797 0.170552519733 0 0 0.00118394256325 0.660246561601 0 0.306366039662 \
             -0.192353169695 0.154809188144 -1.19042669738 -0.855437643212 0.537090019278 \
             0.0393948053801 0.596645973201 0.54907160355 -0.344736849583 -0.0250030748579 \
             1.59378072418",
        ),
        (
            "ns(x, knots = c(30, 10))",
            "0.0753642700721 -0.067402445793 0.249827090959 -1.0037593985 -0.244933877734 \
             0.236767612514 0.49769105187 0.637218045113 0.169569607662 -0.163916039433 \
             -0.317845941893 1.36654135338",
        ),
        (
            "poly(x, 3)",
            "-0.437608821866 -0.266834647479 0.0533669294959 0.90723780143 0.669543422918 \
             0.0881030056062 -0.407106841341 2.06647866281 -1.13922179975 0.133055074166 \
             0.114676185658 5.26426570858",
        ),
        ("poly(x / 10, 2, raw = TRUE)", "-0.3 0.5 2 6 0.09 0.25 4 36"),
    ];
    for (term, expected) in cases {
        let saved = serde_json::to_string(&fit(term, &X).unwrap()).unwrap();
        let found = at(&serde_json::from_str(&saved).unwrap(), &[-3.0, 5.0, 20.0, 60.0]);
        let expected: Vec<f64> = expected.split(' ').map(|word| word.parse().unwrap()).collect();
        assert_eq!(found.len(), expected.len());
        assert!(
            found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-10),
            "{term}: {found:?}"
        );
    }
}

#[test]
fn a_basis_is_one_variable_in_interactions_and_tests() {
    let formula = fit("(poly(x, 2) + g)^2", &X).unwrap();
    let terms = formula.terms();
    let names: Vec<String> = (0..terms.terms().len()).map(|term| terms.term_name(term)).collect();
    assert_eq!(
        names,
        ["poly(x, 2)[1]", "poly(x, 2)[2]", "g", "poly(x, 2)[1]:g", "poly(x, 2)[2]:g"]
    );
    assert_eq!(terms.find_terms("g:poly(x,2)"), Some(vec![3, 4]));
}

#[test]
fn heaped_values_still_give_a_spline_and_too_few_are_refused() {
    let heaped = [vec![0.0; 40], vec![1.0, 2.0, 3.0]].concat();
    assert!(at(&fit("ns(x, 3)", &heaped).unwrap(), &X).iter().all(|value| value.is_finite()));
    for term in ["ns(x, 4)", "poly(x, 4)"] {
        let expected = FormulaError::FewValues { term: term.into(), needed: 5, found: 4 };
        assert_eq!(fit(term, &heaped).unwrap_err(), expected);
    }
    assert!(matches!(fit("ns(x, knots = 46)", &X), Err(FormulaError::Knot { .. })));
    for term in ["ns(x)", "ns(x, 0)", "poly(x, 51)", "poly(x, g)", "ns(x, 2, knots = 5)", "ns(, 2)"]
    {
        assert!(matches!(fit(term, &X), Err(FormulaError::Syntax { .. })), "{term}");
    }
}
