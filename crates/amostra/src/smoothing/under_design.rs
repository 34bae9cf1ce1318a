//! Conditional means and curves whose intervals follow a survey's design.

use smooth::{Bandwidth, Means};
use stat_formula::Column;
use stat_types::{Groups, Intervals, gather};

use super::cef::{default_bins, summarised};
use super::{Cef, Smooth, cef_figure, fault};
use crate::figure::{Figure, Layer, Panel};
use crate::message::{set_to, setting};
use crate::report::{Rows, size};
use crate::settings::Settings;
use crate::survey::{Answer, Estimate, Inference, Question, Sample, Statistic, SurveyDesign};
use crate::{Analysis, Error, Options, Report, Result};

/// Each point of a curve takes a pass over the rows.
const DEFAULT_POINTS: usize = 41;

/// A value this close above a bin's edge, as 0.1 + 0.2 is above 0.3, lies on it.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// A [`Cef`] or a [`Smooth`] as a question to a [`SurveyDesign`].
#[derive(Debug, Clone, Settings)]
pub struct UnderDesign<A: Settings> {
    /// The analysis. Weights belong to the design.
    #[setting(flatten)]
    pub analysis: A,
}

fn inference(interval: Intervals) -> Inference {
    Inference { interval: Some(interval), ..Inference::default() }
}

/// The rows that pass the filter, and have weight and each of the `variables`.
fn counted_rows(sample: &Sample, variables: &[String]) -> Result<Vec<u32>> {
    let (lacking, weights) = (sample.frame.incomplete(variables)?, sample.design().weights());
    let counts = |row: usize| {
        weights[row] > 0.0
            && sample.is_in_scope(row)
            && !lacking.as_ref().is_some_and(|rows| rows.value(row))
    };
    let rows: Vec<u32> = (0..weights.len() as u32).filter(|&row| counts(row as usize)).collect();
    if rows.is_empty() {
        return Err(Error::data(format!(
            "no selected row has a weight and each of `{}`",
            variables.join("`, `")
        )));
    }
    Ok(rows)
}

impl Analysis for UnderDesign<Cef> {
    type Subject = SurveyDesign;

    fn name(&self) -> &'static str {
        "cef"
    }

    fn check(&self) -> Result<()> {
        match self.analysis.weights {
            Some(_) => Err(Error::usage(format!(
                "the design has its own weights; leave out {}",
                setting("weights")
            ))),
            None => Ok(()),
        }
    }

    fn analyse(&self, design: &SurveyDesign, options: &Options) -> Result<Report> {
        let (cef, asked) = (&self.analysis, options);
        let (variables, inference) =
            ([&cef.x[..], std::slice::from_ref(&cef.y)].concat(), inference(cef.interval));
        design.preload(&Question {
            variables: &variables,
            by: &options.by,
            ..Question::default()
        })?;
        let binned = cef.binned(&design.data().read_all(&cef.x)?)?;
        let others = cef.x.iter().filter(|name| Some(name.as_str()) != binned);
        let options =
            Options { by: options.by.iter().chain(others).cloned().collect(), ..options.clone() };
        let Some(x) = binned else {
            if !cef.draw.is_empty() {
                return Err(Error::usage(format!(
                    "under a survey's design, {} needs bins",
                    setting("draw")
                )));
            }
            let statistic = Statistic::Mean { y: vec![cef.y.clone()] };
            return Estimate { inference, ..Estimate::new(statistic) }.analyse(design, &options);
        };

        let mut bins = cef.bins();
        let estimate = |sample: &Sample| {
            let rows = counted_rows(sample, &variables)?;
            let (all_x, all_y) = (sample.frame.numbers(x)?, sample.frame.numbers(&cef.y)?);
            let [own_x, y, weights] =
                [&all_x[..], &all_y, sample.design().weights()].map(|all| gather(all, &rows));
            let keys = sample.keys.groups();
            let groups = Groups::from_codes(gather(keys.codes(), &rows), keys.count());
            let groups = groups.map_err(|error| Error::method("keys", error))?;
            let bins = *bins.get_or_insert_with(|| default_bins(&own_x, keys.count()));
            let start = Means::of(&y).weights(&weights).by(&groups).intervals(Intervals::Normal);
            let means =
                start.in_bins(&own_x, bins).map_err(|error| fault(&sample.frame, x, error))?;

            let (cells, is_counted) = cells_of(&means, &rows, keys, &all_x)?;
            let query = sample.design().mean(&all_y).by(&cells).known(&is_counted);
            Ok((sample.estimate_overall([query.level(options.level)])?, (means, bins)))
        };
        let Answer { sample, estimates, others } =
            design.answer(&variables, false, &inference, &options, estimate)?;
        let (means, bins) = &others[0];
        let edges =
            |means: &Means| means.cells().map(|cell| (cell.low, cell.high)).collect::<Vec<_>>();
        if others.iter().any(|(other, _)| edges(other) != edges(means)) {
            return Err(Error::data(format!(
                "the bins of `{x}` differ between imputations; derive its bands, and give those to {}",
                setting("x")
            )));
        }

        let cells = means
            .groups()
            .iter()
            .flat_map(|group| group.cells.iter().map(|cell| (group.group, cell)));
        let mut rows = Rows::default();
        let cells: Vec<_> = cells.collect();
        for estimate in estimates[0].rows() {
            let (group, cell) = cells[estimate.domain()];
            let mut row = rows.push(group);
            row.set("low", cell.low).set("high", cell.high).set("x_mean", cell.x_mean);
            sample.fill(&mut row, estimate);
            row.set("cases", estimate.cases());
        }
        let origins = (0..rows.len()).map(|row| (0, row)).collect();
        let title = format!("{}; {bins}, closed on the right", cef.title());
        let mut report = sample.report(&title, rows, estimates, origins)?;
        if others.len() == 1 {
            report = summarised(report, means, &sample.keys);
        }
        report.summarise("dropped", sample.dropped(&variables)?);
        if options.figure {
            let frame = sample.frame.take(&counted_rows(&sample, &variables)?);
            report.figure =
                Some(cef_figure::draw(cef, &report, &frame, binned, asked)?.title(cef.title()));
        }
        Ok(report)
    }
}

/// Each row's place among the cells of `means`, and whether it is one of the `rows` that made them.
fn cells_of(means: &Means, rows: &[u32], keys: &Groups, x: &[f64]) -> Result<(Groups, Vec<bool>)> {
    let mut of_key = vec![(0, &[][..]); keys.count()];
    let mut count = 0;
    for group in means.groups() {
        of_key[group.group] = (count, &group.cells[..]);
        count += group.cells.len();
    }
    let (mut codes, mut is_counted) = (vec![0; x.len()], vec![false; x.len()]);
    for row in rows.iter().map(|&row| row as usize) {
        let (first, cells) = of_key[keys.codes()[row] as usize];
        let at = cells[..cells.len() - 1]
            .partition_point(|cell| x[row] - cell.high > ROUNDING * cell.high.abs());
        codes[row] = (first + at) as u32;
        is_counted[row] = true;
    }
    Ok((
        Groups::from_codes(codes, count).map_err(|error| Error::method("bins", error))?,
        is_counted,
    ))
}

impl Analysis for UnderDesign<Smooth> {
    type Subject = SurveyDesign;

    fn name(&self) -> &'static str {
        "smooth"
    }

    fn check(&self) -> Result<()> {
        let smooth = &self.analysis;
        smooth.check()?;
        let problem = if smooth.bandwidths.len() != 1 || smooth.curves.kernels.len() != 1 {
            format!("give one {} and one {}", setting("bandwidth"), setting("kernel"))
        } else if smooth.error_curve || smooth.r_compatible {
            format!(
                "leave out {}",
                setting(if smooth.error_curve { "error_curve" } else { "r_compatible" })
            )
        } else {
            return Ok(());
        };
        Err(Error::usage(format!("under a survey's design, {problem}")))
    }

    fn analyse(&self, design: &SurveyDesign, options: &Options) -> Result<Report> {
        let mut smooth = self.analysis.clone();
        if smooth.curves.at.is_empty() {
            smooth.curves.points.get_or_insert(DEFAULT_POINTS);
        }
        let (asked, kernel, degree) =
            (smooth.bandwidths[0], smooth.curves.kernels[0], smooth.degree() as usize);
        let variables = [smooth.x.clone(), smooth.y.clone()];
        // The points and the bandwidth, which every group and imputation shares.
        let mut plan: Option<(Vec<f64>, f64)> = None;
        let estimate = |sample: &Sample| {
            let points = smooth.curves.points.unwrap_or(smooth.curves.at.len());
            size::check_rows(
                points as f64 * sample.keys.groups().count() as f64,
                &["points", "by"],
            )?;
            let (x, y) = (sample.frame.numbers(&smooth.x)?, sample.frame.numbers(&smooth.y)?);
            let (points, bandwidth) = match &plan {
                Some(plan) => plan,
                None => {
                    let rows = counted_rows(sample, &variables)?;
                    let curves = smooth.fit(
                        &gather(&x, &rows),
                        &gather(&y, &rows),
                        &[(asked, kernel)],
                        options,
                    );
                    let curves = curves.map_err(|error| fault(&sample.frame, &smooth.x, error))?;
                    plan.insert((curves[0].x().to_vec(), curves[0].bandwidth()))
                }
            };
            let weigh = |distances: &mut [f64]| kernel.weigh(*bandwidth, distances);
            Ok((sample.estimate([sample.design().curve(&x, &y, points, degree, &weigh)])?, ()))
        };
        let inference = inference(smooth.intervals());
        let Answer { sample, estimates, .. } =
            design.answer(&variables, false, &inference, options, estimate)?;
        let (points, bandwidth) = plan.unwrap_or_default();

        let mut rows = Rows::default();
        for estimate in estimates[0].rows() {
            sample.fill(rows.push(estimate.domain()).set("x", points[estimate.term()]), estimate);
        }
        let origins = (0..rows.len()).map(|row| (0, row)).collect();
        let title = format!(
            "Local {} regression of {} on {}",
            ["constant", "linear", "quadratic"][degree],
            smooth.y,
            smooth.x
        );
        let mut report = sample.report(&title, rows, estimates, origins)?;
        let as_fit = |column: Column| {
            if column.name() == "estimate" { column.renamed("fit") } else { column }
        };
        report.rows = Column::into_batch(Column::all_of(&report.rows)?.into_iter().map(as_fit))?;
        report.summarise("bandwidth", bandwidth).summarise("kernel", kernel.name());
        report.summarise("dropped", sample.dropped(&variables)?);
        if !matches!(asked, Bandwidth::Fixed(_)) {
            report.note(format!(
                "the bandwidth was chosen on all rows together, without weights or clusters; {} sets another",
                set_to("bandwidth", "H")
            ));
        }
        if options.figure {
            report.figure = Some(figure(&report, &smooth, options)?);
        }
        Ok(report)
    }
}

/// A panel for each group's curve.
fn figure(report: &Report, smooth: &Smooth, options: &Options) -> Result<Figure> {
    let all = Column::all_of(&report.rows)?;
    let keys: Vec<&Column> = all.iter().take_while(|column| column.name() != "x").collect();
    let label = |row: usize| {
        let texts = keys.iter().map(|key| key.text(row).unwrap_or("(missing)".into()));
        texts.collect::<Vec<_>>().join(", ")
    };
    let [x, y, low, high] = ["x", "fit", "conf_low", "conf_high"].map(|name| report.numbers(name));
    let numbers = [x?, y?, low?, high?];
    let rows: Vec<usize> = (0..report.rows.num_rows()).collect();
    let panel = |rows: &[usize]| {
        let [x, y, low, high] =
            &numbers.each_ref().map(|all| all[rows[0]..][..rows.len()].to_vec());
        Panel::new(label(rows[0])).layers(if smooth.curves.at.is_empty() {
            vec![Layer::band(x, low, high), Layer::line(x, y)]
        } else {
            vec![Layer::intervals(x, y, low, high)]
        })
    };
    Ok(Figure::new(smooth.x.as_str(), smooth.y.as_str())
        .title(report.title().unwrap_or_default())
        .caption(format!("Pointwise {} intervals, under the survey's design.", options.level))
        .panels(rows.chunk_by(|&a, &b| label(a) == label(b)).map(panel)))
}
