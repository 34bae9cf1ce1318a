//! Plots of predictions.

use stat_formula::{Column, Kind};

use crate::Result;
use crate::figure::{Axis, Figure, Layer};
use crate::view::View;

/// The response `name` against its predictions, if it was observed. Otherwise, how they spread.
pub(super) fn draw(predictions: &Column, name: &str, observed: Option<&Column>) -> Result<Figure> {
    let against = format!("{name}: observed against predicted");
    let alone = format!("Predictions of {name}");
    if predictions.kind() == Kind::Text {
        let title = if observed.is_some() { against } else { alone };
        return Ok(classes(predictions, observed).title(title));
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
