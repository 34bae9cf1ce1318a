//! The rows and summary of a cross-validation.

use mlsample::{Measure, Validation};

use super::super::grid::Grid;
use super::super::measures::{figures, names};
use super::super::summarise_error;
use super::models::{Compared, Tuned};
use crate::report::{Cell, Part, Row};

impl Tuned {
    /// A candidate's value of each setting that is tuned.
    pub fn settings(&self, candidate: usize) -> impl Iterator<Item = (&str, Cell)> {
        self.grids.iter().zip(&self.combinations[candidate]).map(
            |(Grid { setting, .. }, &value)| {
                let is_count = !matches!(setting.as_str(), "lambda" | "min_gain");
                (setting.as_str(), if is_count { (value as u64).into() } else { value.into() })
            },
        )
    }

    fn set_settings(&self, candidate: usize, row: &mut Row) {
        for (setting, value) in self.settings(candidate) {
            row.set(setting, value);
        }
    }

    /// Sets each measure of a candidate, with its standard error, and its value in training.
    fn set_measures(&self, candidate: usize, row: &mut Row) {
        for (at, result) in self.of_candidate(candidate).enumerate() {
            let name = names(result.measure()).0;
            let error = if at == 0 { "std_error".to_owned() } else { format!("{name}_se") };
            row.set(name, result.value()).set(&error, result.std_error());
            if at == 0 {
                row.set("fold_mean", fold_mean(result));
                row.set(&format!("train_{name}"), result.training_value());
            }
        }
    }

    fn add_folds(&self, labels: &[Cell], part: &mut Part) {
        let (folds, per_repeat) = (self.best().folds(), self.best().folds_per_repeat());
        for (index, fold) in folds.iter().enumerate() {
            let mut row = part.row();
            if folds.len() > per_repeat {
                row.set("repeat", index / per_repeat + 1);
            }
            let number = || (index % per_repeat + 1).into();
            row.set("fold", labels.get(index).cloned().unwrap_or_else(number)).set("n", fold.rows);
            let mut note = None;
            for result in self.of_candidate(0) {
                let error = result.folds()[index].error;
                row.set(names(result.measure()).0, error);
                match (error, result.measure()) {
                    (None, Measure::Auc) => note = note.or(Some("one class, so no AUC of its own")),
                    (None, _) => note = Some("its rows have no weight"),
                    _ => {}
                }
            }
            row.note(note);
        }
    }

    fn summarise(&self, part: &mut Part) {
        for (setting, value) in self.settings(self.best_index()) {
            part.summarise(setting, value);
        }
        let (best, name) = (self.best(), names(self.best().measure()).0);
        summarise_error(part, name, Some(best.estimate()), best.cases());
        for other in self.of_candidate(self.best_index()).skip(1) {
            for (name, value) in figures(names(other.measure()).0, Some(other.estimate()), false) {
                part.summarise(&name, value);
            }
        }
        part.summarise("fold_mean", fold_mean(best));
        part.summarise(&format!("train_{name}"), best.training_value());
        part.summarise("folds", best.folds_per_repeat());
    }
}

fn fold_mean(result: &Validation) -> Option<f64> {
    Some(result.fold_mean()).filter(|mean| !mean.is_nan())
}

impl Compared {
    /// A row for each model; or of a single model, for each candidate or else each fold.
    pub fn tabulate(&self, labels: &[Cell], part: &mut Part) {
        match &self.models[..] {
            [only] if only.has_choice() => {
                for index in 0..only.combinations.len() {
                    let mut row = part.row();
                    only.set_settings(index, &mut row);
                    only.set_measures(index, &mut row);
                    row.set("best", index == only.best_index());
                }
            }
            [only] => only.add_folds(labels, part),
            several => {
                for (at, (own, difference)) in several.iter().zip(&self.differences).enumerate() {
                    let mut row = part.row();
                    row.set("model", own.model.name());
                    own.set_measures(own.best_index(), &mut row);
                    let difference = (at != self.best).then_some(difference);
                    row.set("difference", difference.map(|own| own.value()))
                        .set("difference_se", difference.and_then(|own| own.std_error()))
                        .set("best", at == self.best);
                    own.set_settings(own.best_index(), &mut row);
                }
                part.summarise("model", several[self.best].model.name());
            }
        }
        if self.models.iter().any(Tuned::has_choice) {
            let flaw = if self.models[0].best().measure() == Measure::Auc {
                "AUC is somewhat too high"
            } else {
                "error is somewhat too low"
            };
            part.note(format!(
                "the best candidate was chosen on these folds, so its {flaw}; confirm it on a test set"
            ));
        }
        self.models[self.best].summarise(part);
    }
}
