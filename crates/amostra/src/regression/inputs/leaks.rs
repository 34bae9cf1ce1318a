//! Keeps the response out of its own predictors, whichever of them is derived from the other.

use stat_formula::{Expr, Variable};

use crate::data::ColumnIds;
use crate::{Data, Error, Result};

/// What a response is made from.
pub(crate) struct ResponseLineage<'a> {
    data: &'a Data,
    name: &'a str,
    /// Its columns, and all that they are derived from.
    all: ColumnIds,
    /// Those whose values it carries: not the keys of a window, nor looked-up figures such as a
    /// deflator.
    carried: ColumnIds,
    /// The column that it is, unless it is an expression.
    own: ColumnIds,
}

impl<'a> ResponseLineage<'a> {
    pub fn new(data: &'a Data, response: &'a Variable) -> Result<Self> {
        let columns = data.ids(response.columns())?;
        let mut carried = data.lineage(&columns, |_, expr| Expr::operands(expr))?;
        carried.retain(|&column| data.is_original(column) || data.is_derived(column));
        let all = data.lineage(&columns, |_, expr| expr.columns())?;
        let own = if response.expression().is_none() { columns } else { ColumnIds::new() };
        carried.extend(&own);
        Ok(Self { data, name: response.name(), all, carried, own })
    }

    fn lineage_of(&self, columns: &[impl AsRef<str>]) -> Result<ColumnIds> {
        self.data.lineage(&self.data.ids(columns)?, |_, expr| expr.columns())
    }

    /// Whether a column goes into the response, or is made from something that does.
    pub fn is_related(&self, column: &str) -> Result<bool> {
        Ok(!self.data.ids(&[column])?.is_disjoint(&self.all)
            || !self.lineage_of(&[column])?.is_disjoint(&self.carried))
    }

    /// Whether these columns draw on the response, or on all the stored values that it carries.
    pub fn is_behind(&self, columns: &[impl AsRef<str>]) -> Result<bool> {
        let lineage = self.lineage_of(columns)?;
        let mut sources =
            self.carried.iter().filter(|&&column| self.data.is_original(column)).peekable();
        Ok(!lineage.is_disjoint(&self.own)
            || (sources.peek().is_some() && sources.all(|column| lineage.contains(column))))
    }

    /// Refuses a predictor that is computed from the response. One that only shares a source with
    /// it may be sound, as last year's score is for this year's gain, and gets a note.
    pub fn check(&self, predictor: &Variable) -> Result<()> {
        let (name, response) = (predictor.name(), self.name);
        let columns = self.data.ids(predictor.columns())?;
        let is_derived = columns.iter().any(|&column| self.data.is_derived(column));
        if self.is_behind(predictor.columns())? {
            if is_derived || predictor.expression().is_some() {
                return Err(Error::usage(format!(
                    "`{name}` is computed from the values of the response, `{response}`, so each row \
                     would help to predict itself; leave it out, or compute it from other rows, \
                     such as those of an earlier sample"
                )));
            }
            self.data
                .note(format!("the response `{response}` is computed from the predictor `{name}`"));
        } else if is_derived
            && let Some(&shared) =
                self.lineage_of(predictor.columns())?.intersection(&self.carried).next()
        {
            let shared = self.data.name_of_id(shared);
            self.data.note(format!(
                "`{name}` and the response `{response}` are both computed from `{shared}`, which may flatter the fit"
            ));
        }
        Ok(())
    }
}
