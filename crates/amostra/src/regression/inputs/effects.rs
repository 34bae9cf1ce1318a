//! Which coefficients can be read on their own.

use std::collections::BTreeMap;

use stat_formula::{FittedFormula, Variable};

use crate::data::ColumnIds;
use crate::{Data, Result};

/// For each term, whether it can change while all the others stay as they are. It cannot if its
/// variable is also in an interaction or a power, be that written in the formula or derived.
///
/// `is_discrete` says which variables are factors or conditions.
pub(crate) fn moves_alone(
    data: &Data,
    formula: &FittedFormula,
    is_discrete: impl Fn(usize) -> bool,
) -> Result<Vec<bool>> {
    let (variables, terms) = (formula.terms().variables(), formula.terms().terms());
    let mut is_tied = vec![false; variables.len()];
    for &at in terms.iter().filter(|term| term.len() > 1).flatten() {
        is_tied[at] = true;
    }

    let inputs = inputs_of(data, variables)?;
    let mut users: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for at in (0..variables.len()).filter(|at| !formula.terms().offsets().contains(at)) {
        for &column in &inputs[at].columns {
            users.entry(column).or_default().push(at);
        }
    }
    // A variable is tied to others if they hold all that it is made from.
    for (at, own) in inputs.iter().enumerate() {
        let others_of =
            |column| users.get(column).into_iter().flatten().filter(|&&other| other != at);
        let is_function_of_others = !formula.terms().offsets().contains(&at)
            && own.made_from.iter().all(|column| others_of(column).next().is_some());
        if !is_function_of_others {
            continue;
        }
        for &other in own.made_from.iter().flat_map(others_of) {
            // Conditions on one column are the levels of a factor, written one by one.
            let are_levels = own.made_from.len() == 1 && is_discrete(at) && is_discrete(other);
            if !are_levels {
                is_tied[at] = true;
                is_tied[other] = true;
            }
        }
    }
    Ok(terms.iter().map(|term| term.iter().all(|&at| !is_tied[at])).collect())
}

struct Inputs {
    /// What a computed variable is made from: stored columns, or other variables of the model.
    made_from: ColumnIds,
    /// The same, with the column that the variable is itself.
    columns: ColumnIds,
}

fn inputs_of(data: &Data, variables: &[Variable]) -> Result<Vec<Inputs>> {
    let plain = variables.iter().filter(|variable| variable.expression().is_none());
    let in_model = data.ids(&plain.map(Variable::name).collect::<Vec<_>>())?;
    let of_variable = |variable: &Variable| {
        let start = data.ids(variable.columns())?;
        let is_itself = |column| variable.expression().is_none() && start.contains(&column);
        // A window moves with other rows, and hardly with a row's own value.
        let is_end = |column| {
            (in_model.contains(&column) && !is_itself(column))
                || data.definition(column).is_none_or(|expr| expr.has_window())
        };
        let mut columns =
            data.lineage(&start, |column, expr| if is_end(column) { &[] } else { expr.columns() })?;
        columns.retain(|&column| is_end(column) || is_itself(column));
        let made_from = columns.iter().copied().filter(|&column| !is_itself(column)).collect();
        Ok(Inputs { made_from, columns })
    };
    variables.iter().map(of_variable).collect()
}
