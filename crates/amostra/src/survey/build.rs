//! From a [`DesignSpec`] and its columns to a [`Design`].

use stat_formula::Numbers;
use stat_types::{Groups, Progress, Seed};
use survey_core::{Design, LonelyPsu, Replicates};

use super::margins::calibration;
use super::{DesignSpec, MakeReplicates, replicates};
use crate::message::{set_to, setting};
use crate::{Data, Error, Frame, Result};

/// A design that is ready to estimate.
pub(super) struct Built {
    /// What was asked for, or what PNAD Contínua's files call for.
    pub spec: DesignSpec,
    pub design: Design,
    pub replicate_columns: Vec<String>,
    /// The rows without a weight, which only a question that leaves them out can do without.
    pub unweighted: Vec<usize>,
    /// What reading and choosing it has noted, for each of its reports.
    pub notes: Vec<String>,
}

impl Built {
    pub fn new(spec: DesignSpec, frame: &Frame, seed: Seed, progress: &Progress) -> Result<Self> {
        let replicate_columns = spec.replicate_columns(frame.data())?;
        if spec.scale.len() > 1 && spec.scale.len() != replicate_columns.len() {
            return Err(Error::usage(format!(
                "{} has {} values for {} replicates; give one, or one for each",
                setting("scale"),
                spec.scale.len(),
                replicate_columns.len()
            )));
        }
        let replicates = match (spec.replicate_kind()?, spec.make_replicates) {
            (Some(kind), _) => Some(replicates::open(&spec, frame, &replicate_columns, kind)?),
            (_, Some(MakeReplicates::Bootstrap)) => Some(Replicates::bootstrap(spec.reps, seed)),
            (_, Some(MakeReplicates::Jackknife)) => Some(Replicates::jackknife()),
            (None, None) => None,
        };
        let (weights, unweighted) = match &spec.weights {
            Some(name) => {
                spec.read_weights(frame, name).map(|(all, absent)| (Some(all), absent))?
            }
            None => (None, Vec::new()),
        };
        let design = spec.build(frame, weights.as_deref(), replicates, progress)?;
        Ok(Self { spec, design, replicate_columns, unweighted, notes: frame.data().notes() })
    }

    /// An error of `survey-core` in terms of the files and the settings.
    pub fn explain(&self, frame: &Frame, error: survey_core::Error) -> Error {
        match error {
            survey_core::Error::ReplicateWeight { replicate, row, value } => Error::Value {
                place: frame.locate(row),
                column: self.replicate_columns[replicate].clone(),
                value: if value.is_nan() { "no value".to_owned() } else { value.to_string() },
                problem: "a replicate weight must be a finite number, zero or more".into(),
            },
            other => self.spec.explain(frame, other),
        }
    }
}

impl DesignSpec {
    /// The design's columns. It tells the files which will be streamed, so that a zip is inflated
    /// only once.
    pub(crate) fn announce_columns(&self, data: &Data) -> Result<Vec<String>> {
        let columns = self.columns();
        columns.iter().try_for_each(|name| data.resolve(name).map(drop))?;
        let streamed = self.replicate_columns(data)?;
        if !streamed.is_empty() && streamed.iter().all(|name| data.is_stored(name)) {
            data.source().expect_stream(&streamed.iter().map(String::as_str).collect::<Vec<_>>());
        }
        Ok(columns)
    }

    /// The weights, with 0 in the rows that have none, and those rows. An adjustment draws on every
    /// row's weight, so it allows no such row.
    fn read_weights(&self, frame: &Frame, name: &str) -> Result<(Numbers, Vec<usize>)> {
        let column = frame.column(name)?;
        let is_adjusted = self.is_calibrated() || self.responded.is_some();
        let Some(present) = column.present().filter(|_| !is_adjusted) else {
            return Ok((frame.weights(name)?, Vec::new()));
        };
        let absent: Vec<usize> = (!present).set_indices().collect();
        let mut filled = column.numbers().map_err(|error| frame.trace(error))?.to_vec();
        absent.iter().for_each(|&row| filled[row] = 0.0);
        let filled = frame.clone().replacing(crate::Column::of_numbers(column.name(), filled));
        Ok((filled.weights(name)?, absent))
    }

    fn build(
        &self,
        frame: &Frame,
        weights: Option<&[f64]>,
        replicates: Option<Replicates>,
        progress: &Progress,
    ) -> Result<Design> {
        let strata = frame.complete_keys(&self.strata)?.named_groups();
        // Messages name a cluster only at a later stage, and there is none without counts.
        let cluster = |name: &String| match self.fpc.is_empty() {
            true => frame.identifiers(name),
            false => Ok(frame.complete_keys(std::slice::from_ref(name))?.named_groups()),
        };
        let clusters: Vec<Groups> = self.clusters.iter().map(cluster).collect::<Result<_>>()?;
        let counts = |name: &String| frame.column(name)?.numbers().map_err(|e| frame.trace(e));
        let populations: Vec<_> = self.fpc.iter().map(counts).collect::<Result<_>>()?;
        let response =
            self.responded.as_ref().map(|name| self.response(frame, name)).transpose()?;

        let mut builder = match weights {
            Some(weights) => Design::builder(weights),
            None => Design::unweighted(frame.len()),
        };
        builder = builder.lonely_psu(self.lonely.unwrap_or_default());
        if !self.strata.is_empty() {
            builder = builder.strata(&strata);
        }
        for ids in &clusters {
            builder = builder.clusters(ids);
        }
        for counts in &populations {
            builder = builder.fpc(counts);
        }
        if self.pps {
            builder = builder.pps();
        }
        if let Some((classes, responded)) = &response {
            builder = builder.nonresponse(classes, responded);
        }
        if let Some(mut replicates) = replicates {
            if let Some(df) = self.df {
                replicates = replicates.df(df);
            }
            builder = builder.replicates(replicates.scales(&self.scale).centre(self.centre));
        }
        let has_weight = |row: usize| {
            weights.is_none_or(|weights| weights[row] > 0.0)
                && response.as_ref().is_none_or(|(_, responded)| responded[row])
        };
        builder = builder.calibrate(calibration(self, frame, &has_weight)?);
        builder.progress(progress.clone()).build().map_err(|error| self.explain(frame, error))
    }

    /// The class of each row, and whether it responded.
    fn response(&self, frame: &Frame, name: &str) -> Result<(Groups, Vec<bool>)> {
        let marks =
            frame.column(name)?.unlabelled().numbers().map_err(|error| frame.trace(error))?;
        if let Some(row) = marks.iter().position(|&mark| mark != 0.0 && mark != 1.0) {
            return Err(frame.bad_value(
                name,
                row,
                "mark respondents with 1 and the others with 0",
            ));
        }
        let classes = frame.complete_keys(&self.response_classes)?.named_groups();
        Ok((classes, marks.iter().map(|&mark| mark == 1.0).collect()))
    }

    fn explain(&self, frame: &Frame, error: survey_core::Error) -> Error {
        use survey_core::Error as Core;
        match &error {
            Core::LonelyPsu { .. } if frame.len() == 1 => {
                Error::data("the table has one row, which gives no standard error")
            }
            Core::LonelyPsu { .. } if self.lonely == Some(LonelyPsu::Average) => {
                Error::data(format!(
                    "{error}, and {} has no other to go by; merge them, or choose adjust",
                    set_to("lonely", "average")
                ))
            }
            Core::LonelyPsu { .. } => Error::data(format!(
                "{error}; merge it with another, or choose {}, average or certainty",
                set_to("lonely", "adjust")
            )),
            Core::Population { row, stage: 0, population, .. }
                if (0.0..1.0).contains(population) =>
            {
                let pps = setting("pps");
                let problem = format!("{error}, or add {pps} if these are the PSUs' probabilities");
                frame.bad_value(&self.fpc[0], *row, &problem)
            }
            Core::Population { row, stage, .. } | Core::PopulationVaries { row, stage, .. } => {
                frame.bad_value(&self.fpc[*stage], *row, &error.to_string())
            }
            Core::Incomes { index, count, row, admits_zero } => Error::data(format!(
                "{index} cannot take incomes {} zero, and {count} of the rows have one, first at {}; \
                 leave them out with {}, or choose another index",
                if *admits_zero { "below" } else { "at or below" },
                frame.locate(*row),
                setting("where")
            )),
            Core::Setting { .. } => Error::usage(error.to_string()),
            _ if error.row().is_some() => frame.fault("", error.row(), error),
            _ => Error::data(error.to_string()),
        }
    }
}
