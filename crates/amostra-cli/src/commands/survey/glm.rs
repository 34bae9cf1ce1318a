//! `amostra survey glm`.

use amostra::Report;
use amostra::survey::SurveyGlm;
use clap::Args;

use super::Analysis;
use crate::commands::Context;
use crate::commands::regression::FamilyName;

#[derive(Args)]
#[group(skip)]
pub struct Glm {
    #[command(flatten)]
    analysis: Analysis,
    /// Law of the response
    #[arg(long, default_value = "gaussian")]
    family: FamilyName,
    /// Test that all coefficients of a term are zero; repeat it to test several terms together
    #[arg(long, value_name = "TERM")]
    test: Vec<String>,
}

impl Glm {
    pub fn run(self, context: &Context) -> amostra::Result<Report> {
        let intervals = self.analysis.intervals();
        let Self { analysis: Analysis { by, between, mut input, .. }, family, test } = self;
        let formula = input.input.take_formula()?;
        let (data, design) = input.open(context)?;
        let glm = SurveyGlm {
            design,
            formula,
            family: family.into(),
            between: between.between(),
            test,
            intervals,
        };
        glm.run(&data, &by.options(&data, context))
    }
}
