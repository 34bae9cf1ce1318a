//! What the coefficient tables of `lm`, `glm` and `survey glm` share.

use amostra_render::Table;
use regress::logs::percent_change;
use regress::{Family, WaldTest};
use stat_formula::{Column, Derivation, Expr, FittedFormula, Terms, Variable};
use stat_math::inference::{self, p_value};
use stat_types::Estimate;

use super::inputs::Inputs;
use crate::report::Row;
use crate::{Data, Error, Report, Result};

pub(crate) const NO_TEST: &str = "no joint test: the coefficients' covariance is unknown or singular, as it is with too few clusters";

/// The word before "regression".
pub(crate) fn kind(family: Family) -> &'static str {
    match family {
        Family::Gaussian => "Linear",
        Family::Binomial => "Logistic",
        Family::Poisson => "Poisson",
        _ => "Generalised linear",
    }
}

/// How each coefficient is read: its test, and its effect on the response's own scale.
pub(crate) struct Effects {
    family: Family,
    /// What turns a linear model's response into a natural log, if it is a log.
    log_scale: Option<f64>,
    /// Whether a coefficient is the effect of one more unit, unlike the intercept, logs and splines.
    is_per_unit: Vec<bool>,
}

impl Effects {
    pub fn new(data: &Data, inputs: &Inputs, family: Family) -> Self {
        let terms = inputs.formula.terms();
        let is_log = |&at: &usize| {
            inputs.formula.encodings()[at].levels().is_empty()
                && log_scale(data, &terms.variables()[at]).is_some()
        };
        let log_scale = log_scale(data, terms.response());
        // Odds and rate ratios are also read inside an interaction, as ratios of ratios.
        let is_percent = family == Family::Gaussian && log_scale.is_some();
        let moves_alone = is_percent.then(|| inputs.moves_alone(data));
        let mut is_per_unit = Vec::from_iter(terms.has_intercept().then_some(false));
        let levels = |&at: &usize| inputs.formula.encodings()[at].levels().len();
        for (at, (variables, term)) in terms.terms().iter().zip(inputs.matrix.terms()).enumerate() {
            // Factors with a column for every cell have no reference: each cell is an intercept.
            let is_intercepts =
                variables.iter().map(levels).fold(1, usize::saturating_mul) == term.columns.len();
            let has_effect = !is_intercepts
                && !variables.iter().any(|at| is_log(at) || terms.variables()[*at].is_basis())
                && moves_alone.as_ref().is_none_or(|moves_alone| moves_alone[at]);
            is_per_unit.resize(term.columns.end, has_effect);
        }
        Self { family, log_scale, is_per_unit }
    }

    /// Sets the cells that follow the estimate.
    pub fn fill(&self, row: &mut Row, column: usize, estimate: Option<&Estimate>) {
        let statistic = statistic(estimate, 0.0);
        row.set("statistic", statistic)
            .set("p_value", statistic.and_then(|_| p_value(estimate?, 0.0)));
        let value = estimate.map(Estimate::value).filter(|_| self.is_per_unit[column]);
        match (self.family, self.log_scale) {
            (Family::Gaussian, None) => row,
            (Family::Gaussian, Some(scale)) => {
                row.set("percent_change", value.map(|value| percent_change(scale * value)))
            }
            (Family::Binomial, _) => row.set("odds_ratio", value.map(f64::exp)),
            (Family::Poisson, _) => row.set("rate_ratio", value.map(f64::exp)),
            _ => row,
        };
    }
}

/// The test statistic against `null` that agrees with the estimate's interval, if it has one.
pub(crate) fn statistic(estimate: Option<&Estimate>, null: f64) -> Option<f64> {
    let estimate = estimate.filter(|estimate| estimate.interval().is_some())?;
    inference::statistic(estimate, null).filter(|t| t.is_finite())
}

/// [`Expr::log_scale`] of a variable, or of the derived column that it is.
fn log_scale(data: &Data, variable: &Variable) -> Option<f64> {
    if variable.expression().is_some() || data.is_stored(variable.name()) {
        return variable.expression().and_then(Expr::log_scale);
    }
    let derivation: Derivation =
        data.derivations_of(&[variable.name()]).ok()?.pop()?.parse().ok()?;
    derivation.expr.log_scale().filter(|_| derivation.name == variable.name())
}

/// The positions of the terms that a test names.
pub(crate) fn find_terms(terms: &Terms, names: &[String]) -> Result<Vec<usize>> {
    const LISTED: usize = 12;
    let unknown = |name: &str| {
        let count = terms.terms().len();
        let known: Vec<String> = (0..count.min(LISTED)).map(|term| terms.term_name(term)).collect();
        let more = if count > LISTED {
            " and more"
        } else if count == 0 {
            "none"
        } else {
            ""
        };
        Error::usage(format!(
            "the formula has no term `{name}` to test; it has {}{more}",
            known.join(", ")
        ))
    };
    let mut found = names
        .iter()
        .map(|name| terms.find_terms(name).ok_or_else(|| unknown(name)))
        .collect::<Result<Vec<_>>>()?
        .concat();
    found.sort_unstable();
    found.dedup();
    Ok(found)
}

/// The coefficients of some terms.
pub(crate) fn columns_of(inputs: &Inputs, terms: &[usize]) -> Vec<usize> {
    terms.iter().flat_map(|&term| inputs.matrix.terms()[term].columns.clone()).collect()
}

/// A joint test as it stands in a summary.
pub(crate) fn test_figures(test: Option<WaldTest>) -> [(&'static str, Option<f64>); 4] {
    [
        ("statistic", test.map(|test| test.statistic)),
        ("ndf", test.map(|test| test.ndf)),
        ("ddf", test.and_then(|test| test.ddf)),
        ("p_value", test.map(|test| test.p_value)),
    ]
}

/// Says under the table what the summary's test is of.
pub(crate) fn describe_test(report: &mut Report, terms: &Terms, tested: &[usize]) {
    if !tested.is_empty() {
        let names: Vec<String> = tested.iter().map(|&term| terms.term_name(term)).collect();
        report.footer.push(format!("Joint Wald F test of {}", names.join(", ")));
    }
}

/// A note for each term that has no coefficient at all.
pub(crate) fn one_level_notes(inputs: &Inputs) -> impl Iterator<Item = String> {
    let empty = inputs.matrix.terms().iter().filter(|term| term.columns.is_empty());
    empty.map(|term| {
        format!(
            "`{}` has no coefficient, because a factor has only one level in these rows",
            term.name
        )
    })
}

/// Names the reference levels under the table, and notes the groups that have others.
pub(crate) fn describe_references<'a>(
    report: &mut Report,
    groups: impl IntoIterator<Item = (&'a str, &'a FittedFormula)>,
) {
    const LISTED: usize = 10;
    let references = |formula: &'a FittedFormula| {
        formula.encodings().iter().map(|encoding| encoding.reference())
    };
    let mut groups = groups.into_iter();
    let Some((_, first)) = groups.next() else { return };
    // Without an intercept a factor may have a column for every level, and so no reference.
    let terms = report.column("term").map(|terms| terms.factor().level_names()).unwrap_or_default();
    let named = first.terms().variables().iter().zip(references(first));
    let mut shown: Vec<String> = named
        .filter_map(|(variable, level)| Some(format!("{}[{}]", variable.name(), level?.name)))
        .collect();
    let others: Vec<&str> = groups
        .filter(|(_, formula)| !references(formula).eq(references(first)))
        .map(|(label, _)| label)
        .collect();
    shown.retain(|name| !others.is_empty() || !terms.contains(name));
    if (1..=LISTED).contains(&shown.len()) {
        report.footer.push(format!("Reference: {}", shown.join(", ")));
    }
    if let Some(label) = others.first() {
        report.note(format!(
            "the groups differ in their reference levels, as {label} does from the first, so their factors' coefficients \
             do not compare; choose a shared one with factor(…, ref = …)"
        ));
    }
}

/// Shows the table as statisticians know it: the test beside the estimate, and without the
/// columns that only repeat the summary.
pub(crate) fn condense(report: &mut Report) -> Result<()> {
    const FIRST: [&str; 4] = ["estimate", "std_error", "statistic", "p_value"];
    let mut columns = Column::all_of(&report.rows)?;
    let is_empty =
        |column: &Column| column.present().is_some_and(|present| present.count_set_bits() == 0);
    let results = columns.iter().position(|column| column.name() == "estimate").unwrap_or(0);
    let has_df = columns
        .iter()
        .any(|column| matches!(column.name(), "df" | "adjusted_df") && !is_empty(column));
    let mut shown = columns.split_off(results);
    shown.retain(|column| !matches!(column.name(), "df" | "n") && !is_empty(column));
    shown.sort_by_key(|column| {
        FIRST.iter().position(|name| *name == column.name()).unwrap_or(FIRST.len())
    });
    let shown = shown.into_iter().map(|column| match column.name() {
        "statistic" => column.renamed(if has_df { "t_value" } else { "z_value" }),
        _ => column,
    });
    report.view = Some(Table::new(Column::into_batch(columns.into_iter().chain(shown))?));
    Ok(())
}
