//! From a formula and a table to what `mlsample` takes, and back from its predictions.

use mlsample::{ClassWeights, Dataset, Groups, Predictions, Predictors};
use stat_formula::{Encoding, FittedFormula, MISSING_CODE, Numbers, Terms, Values};

use crate::regression::inputs::{self, trace};
use crate::settings::{self, Given, Settings, Value};
use crate::{Column, Data, Error, Frame, Kind, Options, Result};

/// The columns that say how the rows were sampled. A formula's `.` leaves them out.
#[derive(Debug, Clone, Settings)]
pub struct Sampling {
    /// Draw folds and bags within the groups of this column.
    #[setting(section = "Sample", kind = Column)]
    pub strata: Option<String>,
    /// Keep the rows of each group of this column together in folds and bags.
    #[setting(kind = Column)]
    pub cluster: Option<String>,
    /// Sampling weights, for the fit and for its error.
    #[setting(kind = Column)]
    pub weights: Option<String>,
    /// What the classes count for in the fit, but not in its error: all the same in total, or so
    /// many times as much.
    #[setting(value = "balanced|CLASS=W,...")]
    pub class_weights: Option<ClassWeights>,
}

impl Value for ClassWeights {
    const KIND: settings::Kind = settings::Kind::Named;

    fn read(given: &Given, _: Option<&Data>) -> Result<Self, String> {
        let text = given.text()?;
        if text.trim().eq_ignore_ascii_case("balanced") {
            return Ok(Self::Balanced);
        }
        // A class may hold commas, so a piece that does not end in a weight begins the next.
        let (mut named, mut start) = (Vec::new(), 0);
        for end in text.match_indices(',').map(|(at, _)| at).chain([text.len()]) {
            if let Some((class, weight)) = text[start..end].rsplit_once('=')
                && let Ok(weight) = weight.trim().parse()
            {
                named.push((class.trim().to_owned(), weight));
                start = end + 1;
            }
        }
        let wanted = || "give `balanced`, or classes with numbers, such as bad=5".to_owned();
        (start > text.len()).then_some(Self::Named(named)).ok_or_else(wanted)
    }

    fn show(&self) -> serde_json::Value {
        let Self::Named(named) = self else { return "balanced".into() };
        let each: Vec<String> =
            named.iter().map(|(class, weight)| format!("{class}={weight}")).collect();
        each.join(",").into()
    }
}

impl Sampling {
    pub(super) fn columns(&self) -> Vec<String> {
        self.strata.iter().chain(&self.cluster).chain(&self.weights).cloned().collect()
    }

    /// Expands a formula, and reads its columns with these, the groups and `also`.
    pub(super) fn read(
        &self,
        data: &Data,
        formula: &str,
        also: Option<&String>,
        options: &Options,
    ) -> Result<(Terms, Frame)> {
        let named: Vec<String> =
            self.columns().iter().chain(also).chain(&options.by).cloned().collect();
        let terms = inputs::terms(data, formula, &named)?;
        let frame = data.read(&[terms.columns(), named.clone()].concat())?;
        let names = frame.columns().iter().filter(|column| names_each_row(column));
        let names: Vec<String> = names.map(|column| column.name().to_owned()).collect();
        if names.is_empty() {
            return Ok((terms, frame));
        }
        let fewer = inputs::terms(data, formula, &[&named[..], &names].concat())?;
        let (before, after) = (terms.columns(), fewer.columns());
        for name in names.iter().filter(|name| before.contains(name) && !after.contains(name)) {
            data.note(format!(
                "`.` leaves out `{name}`, whose text differs in every row; name it to keep it"
            ));
        }
        Ok((fewer, frame))
    }

    /// The strata and the clusters.
    pub(super) fn groups(&self, frame: &Frame) -> Result<[Option<Groups>; 2]> {
        // Strata only balance the draws, so rows without one can form their own.
        let strata =
            self.strata.as_ref().map(|name| frame.key(name).map(Column::groups)).transpose()?;
        let clusters = self.cluster.as_ref().map(|name| frame.identifiers(name)).transpose()?;
        if let (Some(strata), Some(clusters), Some(name)) = (&strata, &clusters, &self.cluster)
            && clusters.cross(strata).is_ok_and(|(pairs, _)| pairs.count() > clusters.count())
        {
            frame.data().note(format!(
                "some clusters of `{name}` span strata, and each is kept whole; {RENUMBERED}"
            ));
        }
        Ok([strata, clusters])
    }

    pub(super) fn dataset<'a>(
        &self,
        frame: &Frame,
        terms: &Terms,
        x: Predictors<'a>,
        y: mlsample::Response<'a>,
    ) -> Result<Dataset<'a>> {
        let mut builder = Dataset::builder(x, y);
        let [strata, clusters] = self.groups(frame)?;
        if let Some(strata) = &strata {
            builder = builder.strata(strata);
        }
        if let Some(clusters) = &clusters {
            builder = builder.clusters(clusters);
        }
        if let Some(name) = &self.weights {
            builder = builder.weights(&frame.weights(name)?);
        }
        let data = match &self.class_weights {
            Some(weights) => builder.build().and_then(|data| data.with_class_weights(weights)),
            None => builder.build(),
        };
        data.map_err(|error| fault(frame, terms.text(), error))
    }

    /// A line for a report's heading, unless the sample is a simple one.
    pub(super) fn describe(&self) -> Option<String> {
        let of_classes = self.class_weights.show().as_str().map(str::to_owned);
        let parts = [
            ("strata", &self.strata),
            ("clusters", &self.cluster),
            ("weights", &self.weights),
            ("class weights", &of_classes),
        ];
        let parts: Vec<String> = parts
            .iter()
            .filter_map(|(role, name)| Some(format!("{role} {}", name.as_ref()?)))
            .collect();
        (!parts.is_empty()).then(|| format!("Sample: {}", parts.join(", ")))
    }
}

/// Whether a column is names or identifiers, which say nothing about any other row.
fn names_each_row(column: &Column) -> bool {
    const LEAST_ROWS: usize = 10;
    let present = column.present().map_or(column.len(), |present| present.count_set_bits());
    column.kind() == Kind::Text
        && present >= LEAST_ROWS
        && column.is_categorical().unwrap_or(false)
        && column.groups().count() == present + usize::from(present < column.len())
}

const RENUMBERED: &str =
    "if the numbering starts again in each stratum, derive an identifier from both columns";

/// The error of `mlsample` on these rows, while it worked on `subject`.
pub(super) fn fault(frame: &Frame, subject: &str, error: mlsample::Error) -> Error {
    use mlsample::Error::{DividedCluster, ResponseKind, Setting, TooManyFolds, UnknownClass};
    match error {
        Setting { .. } | ResponseKind { .. } | UnknownClass { .. } => {
            Error::usage(error.to_string())
        }
        TooManyFolds { units: "clusters", .. } => Error::data(format!("{error}, or {RENUMBERED}")),
        DividedCluster { row, .. } => Error::data(format!(
            "{}: this row's cluster also lies in another fold; give each cluster one fold",
            frame.locate(row)
        )),
        _ => frame.fault(&format!("`{subject}`"), error.row(), error),
    }
}

/// The rows that have a response. Trees need no more than that.
pub(super) fn with_response(frame: &Frame, terms: &Terms) -> Result<Frame> {
    if terms.has_offset() || terms.has_interactions() {
        return Err(Error::usage(
            "trees find interactions by themselves and take no offset; join the predictors with `+`",
        ));
    }
    let response = terms.response().evaluate(frame).map_err(|error| trace(frame, error))?;
    let rows: Option<Vec<u32>> =
        response.present().map(|present| present.set_indices_u32().collect());
    if rows.as_ref().map_or(frame.len(), Vec::len) == 0 {
        return Err(Error::data(format!(
            "no row has a value of the response, `{}`",
            response.name()
        )));
    }
    Ok(rows.map_or_else(|| frame.clone(), |rows| frame.keep(&rows)))
}

/// A formula's response and plain variables, on rows that have the response.
pub(super) struct TreeInputs {
    pub formula: FittedFormula,
    values: Vec<Values>,
    response: Response,
}

/// What is to be predicted.
pub(super) enum Response {
    Numbers(Numbers),
    Classes(Groups),
}

impl Response {
    /// Classes if it is text, a condition or `factor(…)`, and otherwise numbers.
    pub fn read(frame: &Frame, terms: &Terms) -> Result<Self> {
        let read = || {
            let column = terms.response().evaluate(frame)?;
            if terms.response().is_factor()
                || column.kind() == Kind::Boolean
                || column.is_categorical()?
            {
                column.check_as_key()?;
                return Ok(Self::Classes(column.factor().named_groups()));
            }
            Ok(Self::Numbers(terms.response().numbers(frame)?))
        };
        read().map_err(|error| trace(frame, error))
    }
}

impl<'a> From<&'a Response> for mlsample::Response<'a> {
    fn from(response: &'a Response) -> Self {
        match response {
            Response::Numbers(numbers) => Self::Numbers(numbers),
            Response::Classes(classes) => Self::Classes(classes),
        }
    }
}

impl TreeInputs {
    pub fn new(frame: &Frame, terms: &Terms) -> Result<Self> {
        let response = Response::read(frame, terms)?;
        if let Response::Numbers(numbers) = &response
            && numbers.iter().all(|&y| y == 0.0 || y == 1.0)
        {
            let name = terms.response().name();
            frame.data().note(format!(
                "`{name}` is 0 or 1, and is taken as numbers; for classes, write factor({name})"
            ));
        }
        let (formula, values) = terms.fit(frame).map_err(|error| trace(frame, error))?;
        Ok(Self { formula, values, response })
    }

    pub fn dataset(&self, frame: &Frame, sampling: &Sampling) -> Result<Dataset<'_>> {
        let x = predictors(&self.formula, &self.values);
        sampling.dataset(frame, self.formula.terms(), x, (&self.response).into())
    }
}

/// The values of a formula's variables as predictors. Numbers are borrowed.
pub(crate) fn predictors<'a>(formula: &FittedFormula, values: &'a [Values]) -> Predictors<'a> {
    let variables = formula.terms().variables().iter().zip(formula.encodings()).zip(values);
    variables.fold(Predictors::new(), |x, ((variable, encoding), values)| match values {
        Values::Numbers { numbers, .. } => x.numbers(variable.name(), &numbers[..]),
        Values::Codes { codes, .. } => {
            let codes = codes.iter().map(|&code| (code != MISSING_CODE).then_some(code));
            x.codes(
                variable.name(),
                codes,
                Encoding::levels(encoding).iter().map(|level| &level.name),
            )
        }
        other => unreachable!("a variable holds numbers or codes, not {other:?}"),
    })
}

/// Numbers, or class codes by their names, as a column. NaN is null.
pub(super) fn response_column(name: &str, values: Vec<f64>, classes: Option<&[String]>) -> Column {
    match classes {
        None => Column::of_numbers(name, values),
        Some(classes) => Column::of_texts(
            name,
            values.iter().map(|&code| (!code.is_nan()).then(|| &classes[code as usize])),
        ),
    }
}

/// `prediction`, and `p_LEVEL` for each class.
pub(crate) fn prediction_columns(
    predictions: &Predictions,
    classes: Option<&[String]>,
) -> Vec<Column> {
    let probabilities = classes.unwrap_or_default().iter().enumerate();
    let probabilities = probabilities.filter_map(|(code, class)| {
        Some(Column::of_numbers(&format!("p_{class}"), predictions.probabilities(code)?))
    });
    [response_column("prediction", predictions.values(), classes)]
        .into_iter()
        .chain(probabilities)
        .collect()
}
