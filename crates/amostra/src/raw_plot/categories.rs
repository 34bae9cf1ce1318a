//! Boxes, dots or bars, for each category or for each of several columns.

use stat_formula::Numbers;

use super::{
    Batch, Drawing, PlotKind, RawPlot, Side, distinct_keys, few_keys, group_of, numbers, pick,
};
use crate::figure::{Axis, BoxSummary, Figure, Layer};
use crate::message::setting;
use crate::report::{Row, Rows};
use crate::view::{View, jitter};
use crate::{Error, Frame, Report, Result};

/// An axis of more cannot be read.
const MOST_CATEGORIES: usize = 200;

/// The rows of one colour and panel that stand at one place.
struct Heap {
    place: f64,
    /// Each row with its value, which is NaN if rows are only counted.
    values: Vec<(u32, f64)>,
}

impl Heap {
    fn numbers(&self) -> impl Iterator<Item = f64> {
        self.values.iter().map(|&(_, value)| value)
    }

    fn mean(&self) -> f64 {
        self.numbers().sum::<f64>() / self.values.len() as f64
    }
}

impl RawPlot {
    pub(super) fn by_category(
        &self,
        frame: &Frame,
        batches: &[Batch],
        keys: &[&String],
    ) -> Result<Drawing> {
        // Categories in `y` lie flat, and are counted if there is no `x`.
        let is_counted = self.x.is_none() && self.kind == Some(PlotKind::Bar);
        let lies_flat = self.y.len() == 1 && (is_counted || frame.is_categorical(&self.y[0])?);
        let (category, measured, side) = match lies_flat {
            true => (self.y.first(), self.x.as_slice(), Side::X),
            false => (self.x.as_ref(), &self.y[..], Side::Y),
        };
        let kind =
            self.kind.unwrap_or(if measured.is_empty() { PlotKind::Bar } else { PlotKind::Box });
        if measured.is_empty() && kind != PlotKind::Bar {
            let (name, x) = (&self.y[0], setting("x"));
            return Err(Error::usage(format!("`{name}` holds categories, so give numbers in {x}")));
        }
        let is_log = self.log.contains(&side);
        let columns = measured.iter().map(|name| numbers(frame, name, is_log));
        let columns: Vec<Numbers> = columns.collect::<Result<_>>()?;
        let categories = few_keys(frame, category.as_slice(), MOST_CATEGORIES, "boxes")?;
        let keys = distinct_keys(frame, &[keys, category.as_slice()].concat())?;
        let is_several = measured.len() > 1;

        let (mut layers, mut rows, mut essentials) = (Vec::new(), Rows::default(), Vec::new());
        for batch in batches {
            let mut members = vec![Vec::new(); categories.groups().count()];
            for &row in batch.rows {
                members[categories.groups().codes()[row as usize] as usize].push(row);
            }
            let mut heaps = Vec::new();
            for (place, members) in members.iter().enumerate() {
                for column in 0..columns.len().max(1) {
                    let values: Vec<(u32, f64)> = match columns.get(column) {
                        Some(all) => members
                            .iter()
                            .copied()
                            .zip(pick(all, members))
                            .filter(|(_, y)| !y.is_nan())
                            .collect(),
                        None => members.iter().map(|&row| (row, f64::NAN)).collect(),
                    };
                    if !values.is_empty() {
                        let heap = Heap { place: (place + column) as f64, values };
                        let mut row = rows.push(group_of(keys.groups(), members));
                        if let Some(name) = measured.get(column).filter(|_| is_several) {
                            row.set("term", name);
                        }
                        essentials.extend(tabulate(kind, &heap, &mut row));
                        heaps.push(heap);
                    }
                }
            }
            let own = marks(kind, &heaps).into_iter();
            layers.push(own.map(|layer| Layer { flipped: lies_flat, ..layer }).collect());
        }
        let report = Report::on(frame.data(), rows.finish(Some(&keys))?);

        let names: Vec<String> = match is_several {
            true => measured.iter().map(|name| report.meaning(name)).collect(),
            false => {
                (0..categories.groups().count()).map(|group| categories.label(group)).collect()
            }
        };
        let axis = Axis::categories(category.cloned().unwrap_or_default(), names);
        let label = match measured {
            [] => "rows",
            [name] => name,
            _ => "",
        };
        let values = match kind {
            _ if is_log => Axis::log(label),
            PlotKind::Bar => Axis::new(label),
            _ => View::of(columns.iter().map(|all| &all[..])).including(essentials).axis(label),
        };
        let title = match (measured.join(", "), category) {
            (all, Some(by)) if all.is_empty() => format!("Rows by {by}"),
            (all, Some(by)) => format!("{all} by {by}"),
            (all, None) => all,
        };
        let caption = match kind {
            PlotKind::Bar if measured.is_empty() => "",
            PlotKind::Bar => "Bars are means.",
            PlotKind::Points => "The large dots are the means.",
            _ => "Boxes span the quartiles; whiskers reach the last value within 1.5 box lengths.",
        };
        let figure = if lies_flat { Figure::new(values, axis) } else { Figure::new(axis, values) };
        Ok(Drawing { figure: figure.title(title).caption(caption), layers, report })
    }
}

/// Sets the figures behind one mark, and gives the range that the axis must show of it.
fn tabulate(kind: PlotKind, heap: &Heap, row: &mut Row) -> [f64; 2] {
    let mut range = [heap.mean(); 2];
    match BoxSummary::of(heap.numbers()) {
        Some(BoxSummary { quartiles: [q1, median, q3], whiskers, outliers })
            if kind == PlotKind::Box =>
        {
            row.set("whisker_low", whiskers[0]).set("q1", q1).set("median", median).set("q3", q3);
            row.set("whisker_high", whiskers[1]).set("outliers", outliers.len());
            range = whiskers;
        }
        Some(_) => _ = row.set("mean", heap.mean()),
        None => {}
    }
    row.set("n", heap.values.len());
    range
}

fn marks(kind: PlotKind, heaps: &[Heap]) -> Vec<Layer> {
    let (places, means) = (heaps.iter().map(|heap| heap.place), heaps.iter().map(Heap::mean));
    match kind {
        PlotKind::Bar => {
            let height = |heap: &Heap| {
                Some(heap.mean()).filter(|mean| !mean.is_nan()).unwrap_or(heap.values.len() as f64)
            };
            vec![Layer::columns(places, heaps.iter().map(height))]
        }
        PlotKind::Points => {
            let x = heaps
                .iter()
                .flat_map(|heap| heap.values.iter().map(|&(row, _)| heap.place + jitter(row)));
            let none = || std::iter::repeat(f64::NAN);
            let dots = Layer::points(x, heaps.iter().flat_map(Heap::numbers));
            vec![dots.muted(), Layer::intervals(places, means, none(), none())]
        }
        _ => vec![Layer::boxes(
            heaps.iter().filter_map(|heap| Some((heap.place, BoxSummary::of(heap.numbers())?))),
        )],
    }
}
