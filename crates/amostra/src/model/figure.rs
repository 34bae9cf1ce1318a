//! Plots of predictions.

use stat_formula::{Column, Kind, Variable};

use crate::figure::{Axis, Figure, Layer};
use crate::view::View;
use crate::{Data, Result};

/// The response against its predictions, if `data` has it. Otherwise, how the predictions spread.
pub(super) fn draw(predictions: &Column, response: &Variable, data: &Data) -> Result<Figure> {
    let name = response.name();
    let has_response = response.columns().iter().all(|column| data.resolve(column).is_ok());
    let observed = match has_response {
        true => response.evaluate(&data.read(response.columns())?).ok(),
        false => None,
    };
    let observed =
        observed.filter(|observed| observed.present().is_none_or(|p| p.count_set_bits() > 0));
    let against = format!("{name}: observed against predicted");
    let alone = format!("Predictions of {name}");
    if predictions.kind() == Kind::Text {
        let title = if observed.is_some() { against } else { alone };
        return Ok(classes(predictions, observed.as_ref()).title(title));
    }
    let predicted = predictions.numbers()?;
    if let Some(observed) = observed.and_then(|observed| observed.numbers().ok()) {
        let ends = [f64::min, f64::max].map(|end| predicted.iter().copied().fold(f64::NAN, end));
        let view = View::of([&observed[..]]).including(ends);
        return Ok(Figure::new("predicted", view.axis("observed"))
            .title(against)
            .caption("On the dashed line the two are equal.")
            .layer(Layer::points(&predicted[..], &observed[..]))
            .layer(Layer::segments([ends[0]], [ends[0]], [ends[1]], [ends[1]]).dashed()));
    }
    let known: Vec<f64> = predicted.iter().copied().filter(|value| !value.is_nan()).collect();
    let shares = (1..=known.len()).map(|rank| rank as f64 / known.len() as f64);
    Ok(Figure::new("predicted", Axis::new("share of rows at or below").with_zero())
        .title(alone)
        .layer(Layer::line(stat_math::order::sorted(&known), shares)))
}

/// A bar for the rows of each predicted class, in a colour for each observed one.
fn classes(predictions: &Column, observed: Option<&Column>) -> Figure {
    let (predicted, observed) = (predictions.factor(), observed.map(Column::factor));
    let names = observed.as_ref().map_or(vec![String::new()], |observed| observed.level_names());
    let mut counts = vec![vec![0.0; predicted.groups().count()]; names.len()];
    for (row, &class) in predicted.groups().codes().iter().enumerate() {
        let seen = observed.as_ref().map_or(0, |observed| observed.groups().codes()[row]);
        counts[seen as usize][class as usize] += 1.0;
    }
    let bars = |(name, counts): (String, Vec<f64>)| {
        Layer::columns((0..counts.len()).map(|at| at as f64), &counts).series(name)
    };
    Figure::new(Axis::categories("predicted", predicted.level_names()), "rows")
        .legend("observed")
        .layers(names.into_iter().zip(counts).map(bars))
}
