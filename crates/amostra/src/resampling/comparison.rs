use stat_types::Groups;

use crate::survey::Between;
use crate::{Error, Frame, Result};

/// The rows of the two levels that `between` names.
pub(super) struct Comparison<'a> {
    pub frame: Frame,
    column: &'a str,
    first_code: String,
    names: Vec<String>,
}

impl<'a> Comparison<'a> {
    pub fn new(between: &'a Between, frame: &Frame, by: &[String]) -> Result<Self> {
        let (factor, sides) = between.find(frame, by)?;
        let (codes, names) = (factor.groups().codes(), factor.level_names());
        let rows: Vec<u32> = (0..codes.len() as u32)
            .filter(|&row| sides.contains(&(codes[row as usize] as usize)))
            .collect();
        Ok(Self {
            frame: frame.take(&rows),
            column: &between.column,
            first_code: factor.levels().text(sides[0]).unwrap_or_default().into_owned(),
            names: sides.map(|level| names[level].clone()).into(),
        })
    }

    /// What follows a statistic in its term, such as `: a - b`.
    pub fn suffix(&self, operator: &str) -> String {
        format!(": {} {operator} {}", self.names[0], self.names[1])
    }

    /// The side of each of these rows.
    pub fn sides(&self, frame: &Frame) -> Result<Groups> {
        let factor = frame.factor(self.column)?;
        let is_first =
            |level| factor.levels().text(level).is_some_and(|code| code == self.first_code);
        let of_level: Vec<u32> =
            (0..factor.levels().len()).map(|level| u32::from(!is_first(level))).collect();
        let codes = factor.groups().codes().iter().map(|&level| of_level[level as usize]).collect();
        let sides =
            Groups::from_codes(codes, 2).and_then(|sides| sides.with_labels(self.names.clone()));
        sides.map_err(|error| Error::method(format!("column `{}`", self.column), error))
    }
}
