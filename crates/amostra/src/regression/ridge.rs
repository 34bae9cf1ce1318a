//! The rows and summary of a ridge regression.

use regress::Ridge;

use super::figure::Sketch;
use super::{Fitted, Group, Penalty};
use crate::Result;
use crate::report::Part;

pub(super) fn fit(group: &Group, penalty: Penalty, part: &mut Part) -> Result<Fitted> {
    let inputs = group.inputs;
    let x = inputs.predictors();
    let y = inputs.response_less_offset();
    let mut ridge = Ridge::new(&x, &y).progress(group.options.progress_in_group());
    if let Some(weights) = group.weights {
        ridge = ridge.weights(weights);
    }
    let fault = |error| group.fault(error);
    let path = ridge.path().map_err(fault)?;
    let fit = match penalty {
        Penalty::Fixed(penalty) => path.at(penalty),
        Penalty::LeaveOneOut => path.best(),
    };
    let fit = fit.map_err(fault)?;

    for (name, value) in fit.names().iter().zip(fit.values()) {
        let estimate = value.map(stat_types::Estimate::new);
        let mut row = part.row();
        row.set("term", name).estimate(estimate.as_ref()).set("n", path.n());
        row.note(value.is_none().then_some("the same in every row"));
    }
    part.summarise("n", path.n())
        .summarise("lambda", fit.penalty())
        .summarise("effective_df", fit.effective_df())
        .summarise("r_squared", path.r_squared(&fit))
        .summarise("sigma", path.sigma(&fit))
        .summarise("loo_mse", path.leave_one_out_mse(&[fit.penalty()]).map_err(fault)?[0]);
    part.note(
        "ridge coefficients are biased towards zero by design, so they have no standard errors",
    );
    let sketch =
        group.options.figure.then(|| Sketch::of_path(&path, &fit)).transpose().map_err(fault)?;
    Ok(Fitted { equation: fit.equation().clone(), uncertainty: None, effects: None, sketch })
}
