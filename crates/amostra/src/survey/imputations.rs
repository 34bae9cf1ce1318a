//! Asks a question of each imputation or plausible value, and combines the answers.

use std::sync::Arc;

use survey_core::Estimates;

use super::plausible::PlausibleColumns;
use super::{Inference, Question, Sample, SurveyDesign};
use crate::message::setting;
use crate::{Error, Frame, Options, Result};

/// Which of its completed tables a [`SurveyDesign`] stands for.
#[derive(Clone, Default)]
pub(super) struct Imputation {
    /// If the table holds copies of the rows, which copy it is and its rows.
    pub copy: Option<(usize, Arc<[u32]>)>,
    /// All of them in words, if there are several.
    pub description: Option<Arc<str>>,
}

/// The answer to a question.
pub(crate) struct Answer<T> {
    /// That of the first imputation, whose domains are those of all.
    pub sample: Sample,
    pub estimates: Arc<[Estimates]>,
    /// What else each imputation gave; there is at least one.
    pub others: Vec<T>,
}

impl SurveyDesign {
    /// Runs `estimate` on the [`Sample`] of each imputation, or on the only one, and pools the
    /// results of each of its queries.
    pub(crate) fn answer<T>(
        &self,
        variables: &[String],
        is_total: bool,
        inference: &Inference,
        options: &Options,
        mut estimate: impl FnMut(&Sample) -> Result<(Vec<Estimates>, T)>,
    ) -> Result<Answer<T>> {
        let between = inference.between.as_ref().map(|between| &between.column);
        let question = Question { variables, by: &options.by, between, is_total };
        self.preload(&question)?;
        let imputations = self.imputations(question.columns())?;
        let load = |design| Sample::load(design, variables, is_total, inference, options);

        let sample = load(&imputations[0])?;
        let (estimates, other) = estimate(&sample)?;
        let mut others = vec![other];
        if imputations.len() == 1 {
            return Ok(Answer { sample, estimates: estimates.into(), others });
        }
        let mut by_query: Vec<Vec<Estimates>> =
            estimates.into_iter().map(|one| vec![one]).collect();
        let groups = sample.group_names();
        for (design, number) in imputations[1..].iter().zip(2..) {
            let own = load(design)?;
            let names = own.group_names();
            if names != groups {
                let mut all = groups.iter().chain(&names);
                let odd = all.find(|name| !(groups.contains(name) && names.contains(name)));
                return Err(Error::data(format!(
                    "imputations 1 and {number} differ in their groups: only one has {}; merge the rare groups",
                    odd.map_or("some of them", String::as_str)
                )));
            }
            let (estimates, other) = estimate(&own)?;
            by_query.iter_mut().zip(estimates).for_each(|(all, one)| all.push(one));
            others.push(other);
        }
        let pooled = |all| Estimates::pooled(all).map_err(|error| Error::data(error.to_string()));
        let estimates = by_query.into_iter().map(pooled).collect::<Result<_>>()?;
        Ok(Answer { sample, estimates, others })
    }

    /// A design for each completed table that a question on the `named` columns needs.
    pub(super) fn imputations(&self, mut named: Vec<String>) -> Result<Vec<Self>> {
        let (spec, data) = (self.spec(), self.data());
        named.extend(data.condition().into_iter().flat_map(|filter| filter.columns()).cloned());
        if let Some(column) = &spec.imputations {
            let copies = self.copies(column, &named)?;
            let description =
                Some(format!("{} copies of the rows ({column})", copies.len()).into());
            let design = |copy| {
                let description = Option::clone(&description);
                self.imputed(data.clone(), Imputation { copy: Some(copy), description })
            };
            return Ok(copies.into_iter().map(design).collect());
        }
        let plausible = PlausibleColumns::find(data, &spec.plausible)?.behind(data, &named)?;
        if plausible.count() == 0 {
            return Ok(vec![self.imputed(data.clone(), Imputation::default())]);
        }
        data.load(&plausible.columns())?;
        let imputation = Imputation { copy: None, description: Some(plausible.to_string().into()) };
        let design = |at| self.imputed(plausible.table(data, at), imputation.clone());
        Ok((0..plausible.count()).map(design).collect())
    }

    /// The number and the rows of each imputed copy.
    fn copies(&self, column: &str, named: &[String]) -> Result<Vec<(usize, Arc<[u32]>)>> {
        let data = self.data();
        let inputs = data.stored_inputs(named)?;
        let frame = data.read_all(&[&inputs[..], &[column]].concat())?;
        let keys = frame.complete_keys(&[column.to_owned()])?;
        let members = keys.groups().members();
        let mut copies: Vec<(usize, Arc<[u32]>)> =
            members.iter().map(Arc::from).enumerate().collect();
        let name = |copy: usize| keys.columns()[0].text(copy).unwrap_or_default();

        // Stata and mice keep the incomplete table beside the others, as number 0.
        if let [(_, first), (_, second), _, ..] = &copies[..]
            && name(0) == "0"
            && (first.len() != second.len() || gaps(&frame, first) > gaps(&frame, second))
        {
            data.note(format!("`{column}` 0 is the data before imputation, and is left out"));
            copies.remove(0);
        }
        let size = copies[0].1.len();
        let problem = match copies.iter().find(|(_, rows)| rows.len() != size) {
            Some((other, rows)) => format!(
                "imputation {} has {size} rows and imputation {} has {}; each must be a whole copy of the sample",
                name(copies[0].0),
                name(*other),
                rows.len()
            ),
            None if copies.len() < 2 => format!(
                "`{column}` has one value, and {} needs at least two copies of the rows",
                setting("imputations")
            ),
            None => return Ok(copies),
        };
        Err(Error::data(problem))
    }
}

/// The number of missing values in some rows.
fn gaps(frame: &Frame, rows: &[u32]) -> usize {
    let masks = frame.columns().iter().filter_map(|column| column.present());
    masks.map(|present| rows.iter().filter(|&&row| !present.value(row as usize)).count()).sum()
}
