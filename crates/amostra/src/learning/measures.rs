//! How predictions are judged, in `cv`, `forest` and `predict` alike.

use mlsample::{Dataset, Measure, Predictions};
use stat_types::{Estimate, Interval};

use crate::figure::{Axis, Layer, Panel};
use crate::report::Cell;
use crate::settings::choices;
use crate::{Error, Result};

choices!(Measure {
    "mse" => SquaredError,
    "mae" => AbsoluteError,
    "error" => ErrorRate,
    "auc" => Auc,
    "log-loss" | "log_loss" | "logloss" => LogLoss,
    "brier" => Brier,
});

/// A measure's name in results, and on an axis.
pub(crate) fn names(measure: Measure) -> (&'static str, &'static str) {
    match measure {
        Measure::ErrorRate => ("error", "error rate"),
        Measure::AbsoluteError => ("mae", "mean absolute error"),
        Measure::Auc => ("auc", "AUC"),
        Measure::LogLoss => ("log_loss", "log loss"),
        Measure::Brier => ("brier", "Brier score"),
        _ => ("mse", "mean squared error"),
    }
}

pub(super) fn check_distinct(measures: &[Measure]) -> Result<()> {
    match (1..measures.len()).find(|&at| measures[..at].contains(&measures[at])) {
        Some(at) => {
            Err(Error::usage(format!("the measure {} is given twice", names(measures[at]).0)))
        }
        None => Ok(()),
    }
}

/// The figures of a summary for one measure. The leading one has `std_error` and an interval, and
/// any other `NAME_se`.
pub(crate) fn figures(name: &str, estimate: Option<Estimate>, leads: bool) -> Vec<(String, Cell)> {
    let interval = estimate.and_then(|estimate| estimate.interval());
    let std_error = estimate.and_then(|estimate| estimate.std_error());
    let mut figures = vec![(name.to_owned(), estimate.map(|estimate| estimate.value()).into())];
    if leads {
        let limits = [interval.map(Interval::lower), interval.map(Interval::upper)];
        let named = [("std_error", std_error), ("conf_low", limits[0]), ("conf_high", limits[1])];
        figures.extend(named.map(|(name, value)| (name.to_owned(), value.into())));
    } else {
        figures.push((format!("{name}_se"), std_error.into()));
    }
    figures
}

/// The ROC and calibration curves of some models.
#[derive(Default)]
pub(crate) struct Curves {
    roc: Vec<Layer>,
    calibration: Vec<Layer>,
}

impl Curves {
    /// Adds those of one model: of the second of two classes, or else of each against the rest.
    pub fn add(&mut self, series: &str, data: &Dataset, predictions: &Predictions) {
        const MOST_CLASSES: usize = 12;
        const MOST_CORNERS: usize = 1_000;
        let classes = data.classes().filter(|classes| classes.len() > 2);
        for class in classes.map_or(1..2, |classes| 0..classes.len().min(MOST_CLASSES)) {
            let names = [series, classes.map_or("", |classes| &classes[class])];
            let series =
                names.into_iter().filter(|name| !name.is_empty()).collect::<Vec<_>>().join(": ");
            let all = predictions.roc(data, class);
            let corners =
                all.iter().step_by(all.len().div_ceil(MOST_CORNERS).max(1)).chain(all.last());
            let line = Layer::line(corners.clone().map(|at| at[0]), corners.map(|at| at[1]));
            self.roc.push(line.series(&series));
            let bins = predictions.calibration(data, class, (data.rows() / 20).clamp(3, 10));
            let (x, y) =
                (bins.iter().map(|bin| bin.predicted), bins.iter().map(|bin| bin.observed));
            let layers = [Layer::line(x.clone(), y.clone()), Layer::points(x, y)];
            self.calibration.extend(layers.map(|layer| layer.series(&series)));
        }
    }

    pub fn append(&mut self, other: Self) {
        self.roc.extend(other.roc);
        self.calibration.extend(other.calibration);
    }

    /// Two panels, or none if there are no curves.
    pub fn panels(self) -> Vec<Panel> {
        let panel = |title: &str, x: &str, y: &str, layers: Vec<Layer>| {
            let diagonal = Layer::segments([0.0], [0.0], [1.0], [1.0]).dashed().muted();
            Panel::new(title).x(Axis::new(x)).y(Axis::new(y)).layer(diagonal).layers(layers)
        };
        if self.roc.is_empty() {
            return Vec::new();
        }
        vec![
            panel("ROC curve", "false positive rate", "true positive rate", self.roc),
            panel("Calibration", "predicted probability", "observed share", self.calibration),
        ]
    }
}
