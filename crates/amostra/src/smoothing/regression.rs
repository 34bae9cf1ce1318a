use smooth::{Bandwidth, Curve, Degree, Kernel, Pairs};
use stat_formula::Numbers;
use stat_types::{Estimate, Interval, Intervals};

use super::{Curves, Variants, convention, fault, read};
use crate::figure::{Axis, Figure, Layer, Panel};
use crate::message::{set_to, setting};
use crate::report::{Part, by_group};
use crate::settings::{Given, Kind, Settings, Value};
use crate::view::View;
use crate::{Analysis, Data, Error, Options, Report, Result};

/// Fit a smooth curve of one column on another, with standard errors.
///
/// Rows: `x`, `fit`, `std_error` and the interval; summary: `bandwidth`, `cv_mse`, and the `cases` of
/// a response of 0 and 1. With several bandwidths or kernels there is a curve for each pair, and the rows say which.
#[derive(Debug, Clone, Settings)]
pub struct Smooth {
    /// The predictor.
    #[setting(required, kind = Column)]
    pub x: String,
    /// The response.
    #[setting(required, kind = Column)]
    pub y: String,
    /// 0 for a local mean (Nadaraya–Watson), 1 for a line, as by default, or 2 for a parabola.
    pub degree: Option<Degree>,
    /// The kernel's standard deviation, cv (leave-one-out), or a rule such as nrd0; several are compared.
    #[setting(name = "bandwidth", default = vec![Bandwidth::CrossValidated], value = "cv|RULE|H,...")]
    pub bandwidths: Vec<Bandwidth>,
    /// Let cross-validation choose among these bandwidths only.
    #[setting(value = "LOW:HIGH:STEP")]
    pub candidates: Option<Candidates>,
    /// The kernels, and where to fit.
    #[setting(flatten)]
    pub curves: Curves,
    /// Report the leave-one-out error of each bandwidth tried, in place of the fit.
    #[setting(excludes = "points at")]
    pub error_curve: bool,
    /// Kind of interval: adjusted for skewness, as by default, or the textbook's.
    pub interval: Option<Intervals>,
    /// Follow R's ksmooth: its scale of bandwidths, its cut-off, and degree 0 by default.
    pub r_compatible: bool,
}

/// Bandwidths to choose from: a list, or `LOW:HIGH:STEP`.
#[derive(Debug, Clone, PartialEq)]
pub struct Candidates(pub Vec<f64>);

impl Value for Candidates {
    const KIND: Kind = Kind::Text;

    fn read(given: &Given, data: Option<&Data>) -> Result<Self, String> {
        /// More than the method takes; the limit only keeps a tiny step from filling memory.
        const MOST_STEPS: f64 = 1e6;
        let Given::Text(text) = given else { return Vec::read(given, data).map(Self) };
        let numbers: Option<Vec<f64>> =
            text.split(':').map(|part| part.trim().parse().ok()).collect();
        let Some(&[low, high, step]) = numbers.as_deref() else {
            return Err("give three numbers, such as 0.5:10:0.5".to_owned());
        };
        // The slack keeps HIGH itself when rounding leaves it just past the last step.
        let steps = ((high - low) / step + 1e-9).floor();
        if !(low > 0.0 && step > 0.0 && steps >= 0.0) {
            return Err("LOW and STEP must be positive, and HIGH no less than LOW".to_owned());
        }
        if steps > MOST_STEPS {
            return Err("that makes over a million candidates; take a larger STEP".to_owned());
        }
        Ok(Self((0..=steps as usize).map(|k| low + k as f64 * step).collect()))
    }

    fn show(&self) -> serde_json::Value {
        self.0.show()
    }
}

/// One group's data, and its curves in the order of the settings.
struct Fitted {
    x: Numbers,
    y: Numbers,
    curves: Vec<Curve>,
}

impl Smooth {
    /// A local line with a gaussian kernel and the bandwidth of least leave-one-out error.
    pub fn new(x: impl Into<String>, y: impl Into<String>) -> Self {
        Self { x: x.into(), y: y.into(), ..Self::default() }
    }

    /// Fits the curves.
    ///
    /// # Errors
    /// A column that is missing or not numeric, or too few distinct values of x for the degree.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }

    pub(super) fn degree(&self) -> Degree {
        self.degree.unwrap_or(if self.r_compatible { Degree::Constant } else { Degree::Linear })
    }

    pub(super) fn intervals(&self) -> Intervals {
        let usual = if self.r_compatible { Intervals::Plain } else { Intervals::Adjusted };
        self.interval.unwrap_or(usual)
    }

    fn variants(&self) -> Variants<'_> {
        Variants { bandwidths: &self.bandwidths, kernels: &self.curves.kernels }
    }

    pub(super) fn fit(
        &self,
        x: &[f64],
        y: &[f64],
        settings: &[(Bandwidth, Kernel)],
        options: &Options,
    ) -> Result<Vec<Curve>, smooth::Error> {
        let pairs = Pairs::new(x, y)?;
        let mut start = pairs
            .regression()
            .degree(self.degree())
            .convention(convention(self.r_compatible))
            .intervals(self.intervals())
            .level(options.level)
            .progress(options.progress_in_group());
        if let Some(Candidates(candidates)) = &self.candidates {
            start = start.candidates(candidates);
        }
        if let Some(count) = self.curves.points {
            start = start.points(count);
        }
        if !self.curves.at.is_empty() {
            start = start.at(&self.curves.at);
        }
        settings
            .iter()
            .map(|&(bandwidth, kernel)| start.clone().bandwidth(bandwidth).kernel(kernel).fit())
            .collect()
    }

    fn add_rows(&self, setting: (Bandwidth, Kernel), curve: &Curve, part: &mut Part) {
        let variants = self.variants();
        if self.error_curve {
            for score in curve.scores() {
                let mut row = part.row();
                variants.identify(&mut row, setting, score.bandwidth);
                row.set("bandwidth", score.bandwidth).set("cv_mse", score.mse);
                row.note(score.mse.is_infinite().then_some("no row has another in reach"));
            }
            return;
        }
        for ((&x, fit), &degree) in curve.x().iter().zip(curve.fits()).zip(curve.degrees()) {
            let mut row = part.row();
            variants.identify(&mut row, setting, curve.bandwidth());
            if !variants.is_single() {
                row.set("cv_mse", curve.cv_mse());
            }
            row.set("x", x).set("fit", fit.map(|fit| fit.value()));
            row.set("std_error", fit.and_then(|fit| fit.std_error()))
                .interval(fit.and_then(|fit| fit.interval()));
            row.note(match fit {
                None => Some("no data in reach"),
                Some(fit) if fit.std_error().is_none() => {
                    Some("too little data to measure the noise")
                }
                Some(_) if degree == Some(self.degree()) => None,
                Some(_) if degree == Some(Degree::Constant) => Some("a local mean"),
                Some(_) => Some("a local line"),
            });
        }
    }

    fn remark(&self, setting: (Bandwidth, Kernel), curve: &Curve, part: &mut Part) {
        let name = self.variants().name(setting, None);
        let mut note = |text: &str| {
            part.note(if name.is_empty() { text.to_owned() } else { format!("{name}: {text}") })
        };
        let (h, scores) = (curve.bandwidth(), curve.scores());
        if curve.is_global() {
            let whole = ["mean", "straight line", "parabola"][self.degree() as usize];
            note(&format!(
                "no curve predicts better than one {whole} for all rows, so the bandwidth is very wide"
            ));
        } else if let ([first, .., last], Some(_)) = (scores, &self.candidates)
            && (h == first.bandwidth || h == last.bandwidth)
        {
            note(
                "the least error is at an end of the candidates; a better bandwidth may lie beyond it",
            );
        }
        if curve.skipped() > 0 {
            note(&format!("cv_mse leaves out rows with no other in reach: {}", curve.skipped()));
        }
        if !self.error_curve && curve.fits().contains(&None) {
            note("the fit is null where no data is in reach of the kernel");
        }
        if !self.error_curve && curve.lowered() > 0 {
            note(
                "the fit drops to a lower degree where the data is sparse, in its gaps and past its ends",
            );
        }
    }

    fn fit_figure(
        &self,
        groups: &[(String, Fitted)],
        settings: &[(Bandwidth, Kernel)],
        options: &Options,
    ) -> Figure {
        let variants = self.variants();
        let view = View::of(groups.iter().map(|(_, group)| &group.x[..]));
        let found = |curve: &Curve| (groups.len() == 1).then(|| curve.bandwidth());
        let panel = |(label, group): &(String, Fitted)| {
            let mut panel =
                Panel::new(label).layer(Layer::points(&group.x[..], &group.y[..]).muted());
            for (&setting, curve) in settings.iter().zip(&group.curves) {
                let each = |value: fn(Estimate) -> Option<f64>| {
                    curve.fits().iter().map(move |fit| fit.and_then(value).unwrap_or(f64::NAN))
                };
                let (x, fit) = (curve.x(), each(|fit| Some(fit.value())));
                let low = each(|fit| fit.interval().map(Interval::lower));
                let high = each(|fit| fit.interval().map(Interval::upper));
                let layers = if !self.curves.at.is_empty() {
                    vec![Layer::intervals(x, fit, low, high)]
                } else if variants.is_single() {
                    vec![Layer::band(x, low, high), Layer::line(x, fit)]
                } else {
                    vec![Layer::line(x, fit)]
                };
                let name = variants.name(setting, found(curve));
                panel = panel.layers(layers.into_iter().map(|layer| layer.series(&name)));
            }
            panel
        };
        let mut caption =
            variants.caption(found(&groups[0].1.curves[0]).filter(|_| variants.is_single()));
        if variants.is_single() {
            caption += &format!("Pointwise {} intervals. ", options.level);
        }
        // Far from the data a fit and its band can run off, and would flatten the rest.
        let curves = groups.iter().flat_map(|(_, group)| &group.curves);
        let drawn = curves.flat_map(Curve::fits).flatten().flat_map(|fit| match fit.interval() {
            Some(band) if variants.is_single() => [band.lower(), band.upper()],
            _ => [fit.value(); 2],
        });
        let y_view = View::beneath(groups.iter().map(|(_, group)| &group.y[..]), drawn);
        Figure::new(view.axis(&self.x), y_view.axis(&self.y))
            .caption(caption.trim_end())
            .panels(groups.iter().map(panel))
    }

    fn error_figure(
        &self,
        groups: &[(String, Fitted)],
        settings: &[(Bandwidth, Kernel)],
        _: &Options,
    ) -> Figure {
        let layers = |(&setting, curve): (_, &Curve)| {
            let (name, least) =
                (self.variants().name(setting, None), curve.cv_mse().unwrap_or(f64::NAN));
            // Errors that dwarf the least would hide the dip around it.
            let scores = || curve.scores().iter().filter(|score| score.mse <= 5.0 * least);
            let line =
                Layer::line(scores().map(|score| score.bandwidth), scores().map(|score| score.mse));
            [line, Layer::points([curve.bandwidth()], [least])].map(|layer| layer.series(&name))
        };
        let panel = |(label, group): &(String, Fitted)| {
            Panel::new(label).layers(settings.iter().zip(&group.curves).flat_map(layers))
        };
        Figure::new(Axis::log("bandwidth"), Axis::new("leave-one-out mean squared error").free())
            .caption(
                "The dot marks the bandwidth used. Errors over five times its own are not shown.",
            )
            .panels(groups.iter().map(panel))
    }
}

impl Analysis for Smooth {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "smooth"
    }

    fn check(&self) -> Result<()> {
        let searches = |bandwidth: &Bandwidth| {
            matches!(bandwidth, Bandwidth::CrossValidated | Bandwidth::Auto)
        };
        if self.candidates.is_some() && !self.bandwidths.iter().any(searches) {
            let (candidates, search) = (setting("candidates"), set_to("bandwidth", "cv"));
            return Err(Error::usage(format!(
                "{candidates} is for {search}; leave out one of them"
            )));
        }
        Ok(())
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let settings = self.variants().settings()?;
        let frame = read(data, &[&self.x, &self.y], None, options)?;
        let (mut report, groups) = by_group(&frame, &options.by, |group, part| {
            if !self.error_curve {
                self.curves.check_rows(settings.len(), part)?;
            }
            let (x, y) = (group.numbers(&self.x)?, group.numbers(&self.y)?);
            let curves = self.fit(&x, &y, &settings, options);
            let curves = curves.map_err(|error| fault(group, &self.x, error))?;
            for (&setting, curve) in settings.iter().zip(&curves) {
                self.add_rows(setting, curve, part);
                self.remark(setting, curve, part);
            }
            if let [curve] = &curves[..] {
                part.summarise("bandwidth", curve.bandwidth()).summarise("cv_mse", curve.cv_mse());
                if self.r_compatible {
                    part.summarise("skipped", curve.skipped());
                }
                part.summarise("kernel", curve.kernel().name());
            }
            part.summarise("n", group.len());
            if let Some(cases) = curves[0].cases() {
                part.summarise("cases", cases);
            }
            Ok(Fitted { x, y, curves })
        })?;
        let degree = ["constant", "linear", "quadratic"][self.degree() as usize];
        let title = format!("Local {degree} regression of {} on {}", self.y, self.x);
        let is_share = groups.iter().all(|(_, group)| group.curves[0].cases().is_some());
        let method = match self.intervals() {
            Intervals::Adjusted if is_share => " by Korn and Graubard",
            Intervals::Adjusted => ", adjusted for skewness",
            _ => "",
        };
        let (detail, figure): (_, fn(_, _, _, _) -> Figure) = if self.error_curve {
            ("leave-one-out error by bandwidth".to_owned(), Self::error_figure)
        } else {
            (format!("pointwise {} intervals{method}", options.level), Self::fit_figure)
        };
        let scale = if self.r_compatible { "; bandwidths as in R's ksmooth" } else { "" };
        report.heading.push(format!("{title}; {detail}{scale}"));
        report.figure =
            options.figure.then(|| figure(self, &groups[..], &settings[..], options).title(title));
        if !self.error_curve {
            self.curves.thin(&mut report);
        }
        Ok(report)
    }
}
