use super::Command;
use crate::survey::{Estimand, Estimate, Statistic, SurveyGlm, Transitions, Weights};
use crate::{em, files, learning, model, raw_plot, regression, resampling, sampling, smoothing};

/// Every command, in the order in which help lists them.
pub static COMMANDS: &[Command] = &[
    estimate::<Statistic::Total>(),
    estimate::<Statistic::Mean>(),
    estimate::<Statistic::Ratio>(),
    estimate::<Statistic::Quantile>(),
    estimate::<Statistic::Gini>(),
    estimate::<Statistic::Inequality>(),
    estimate::<Statistic::Lorenz>(),
    estimate::<Statistic::Poverty>(),
    estimate::<Statistic::Table>(),
    estimate::<Statistic::Function>(),
    Command::of::<Transitions>("survey transitions").without("seed"),
    Command::of::<SurveyGlm>("survey glm").without("seed"),
    Command::of::<Weights>("survey weights").without("by level seed"),
    Command::of::<sampling::Size>("survey size").without("by seed"),
    Command::of::<sampling::Allocate>("survey allocate").without("by level seed"),
    Command::of::<sampling::Draw>("survey draw").without("by level"),
    Command::of::<resampling::Boot>("boot"),
    Command::of::<resampling::Jackknife>("jackknife").without("seed"),
    Command::of::<resampling::Permute>("permute").without("level"),
    Command::of::<smoothing::Histogram>("histogram").without("level seed"),
    Command::of::<smoothing::Bandwidths>("bandwidth").without("level seed"),
    Command::of::<smoothing::Density>("density").without("level seed"),
    Command::either::<smoothing::Smooth>("smooth").without("seed"),
    Command::either::<smoothing::Cef>("cef").without("seed"),
    Command::of::<regression::Regression>("lm")
        .about("Linear or ridge regression, with robust standard errors")
        .without("family seed"),
    Command::of::<regression::Regression>("glm")
        .about("Logistic or Poisson regression")
        .without("ridge seed")
        .requiring("family"),
    Command::of::<learning::Split>("split").without("by level"),
    Command::of::<learning::Cv>("cv"),
    Command::of::<learning::Tree>("tree").without("level"),
    Command::of::<learning::Forest>("forest"),
    Command::of::<model::Predict>("predict").without("by seed"),
    Command::of::<em::Fit>("em fit"),
    Command::of::<em::Simulate>("em simulate").without("by level"),
    Command::of::<em::Study>("em study").without("by"),
    Command::of::<files::Columns>("columns").without("by level seed"),
    Command::of::<files::Convert>("convert").without("by level seed"),
    Command::of::<crate::pnadc::Link>("link").without("by level seed"),
    Command::of::<raw_plot::RawPlot>("plot").without("totals level seed"),
];

/// The command of a survey statistic. Any seed is the design's.
const fn estimate<S: Estimand>() -> Command {
    let without = if S::HAS_DEFF { "seed" } else { "seed deff" };
    Command::of::<Estimate<S>>(S::COMMAND).about(S::ABOUT).without(without)
}
