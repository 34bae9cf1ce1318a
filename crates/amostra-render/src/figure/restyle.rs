//! Changes that a reader may want of any figure.

use super::{Axis, Figure, Layer, Mark, Scale};
use crate::{Locale, TOTAL};

impl Figure {
    /// Puts amostra's own words, and the marks in numbers, in a language.
    pub fn translate(&mut self, locale: Locale) {
        let say = |text: &mut String| *text = locale.translate(text).into_owned();
        self.locale = locale;
        self.title = locale.translate_title(&self.title);
        let sentences = self.caption.split_inclusive(". ").map(|s| locale.translate(s.trim_end()));
        self.caption = sentences.collect::<Vec<_>>().join(" ");
        // Among the data's own values, a word such as `mean` or `equal` is not ours.
        let name = |field: &str, text: &mut String| {
            if text.contains(' ') || ["true", "false", "(missing)"].contains(&text.as_str()) {
                say(text);
            } else {
                *text = locale.value(field, text).to_owned();
            }
        };
        for axis in self.axes_mut() {
            if let Scale::Categories(names) = &mut axis.scale {
                names.iter_mut().for_each(|text| name(&axis.label, text));
            }
            say(&mut axis.label);
        }
        self.series.iter_mut().for_each(|text| name(&self.legend, text));
        for panel in &mut self.panels {
            say(&mut panel.title);
            let series = panel.layers.iter_mut().filter_map(|layer| layer.series.as_mut());
            series.for_each(|text| name(&self.legend, text));
        }
        say(&mut self.legend);
    }

    /// Puts the categories of each axis in order of their values, the largest first. Among several
    /// series that is the total's value, or else their mean; among panels, the first that has one.
    pub fn sort_categories(&mut self) {
        for is_flipped in [false, true] {
            let mut sharing = Vec::new();
            for panel in &mut self.panels {
                match if is_flipped { &mut panel.y } else { &mut panel.x } {
                    Some(own) => sort(own, is_flipped, &mut [&mut panel.layers]),
                    None => sharing.push(&mut panel.layers),
                }
            }
            sort(if is_flipped { &mut self.y } else { &mut self.x }, is_flipped, &mut sharing);
        }
    }

    /// Draws a bar under each estimate that stands at a category.
    pub fn add_bars(&mut self) {
        for panel in &mut self.panels {
            let axes = [panel.x.as_ref().unwrap_or(&self.x), panel.y.as_ref().unwrap_or(&self.y)];
            let bars = |layer: &Layer| match (&layer.mark, &axes[usize::from(layer.flipped)].scale)
            {
                (Mark::Intervals(rows), Scale::Categories(_)) => {
                    let bars = Layer::columns(rows.iter().map(|r| r[0]), rows.iter().map(|r| r[1]));
                    Some(Layer { mark: bars.mark, series: layer.series.clone(), ..*layer })
                }
                _ => None,
            };
            let bars: Vec<Layer> = panel.layers.iter().filter_map(bars).collect();
            panel.layers.splice(0..0, bars);
        }
    }
}

fn sort(axis: &mut Axis, is_flipped: bool, panels: &mut [&mut Vec<Layer>]) {
    let Scale::Categories(names) = &mut axis.scale else { return };
    let is_along = |layer: &Layer| layer.flipped == is_flipped;
    let mut values = vec![f64::NAN; names.len()];
    for layers in panels.iter() {
        let is_total = |layer: &Layer| layer.series.as_deref() == Some(TOTAL);
        let has_total = layers.iter().any(is_total);
        let mut sums = vec![(0.0, 0.0); names.len()];
        for layer in layers.iter().filter(|l| is_along(l) && is_total(l) == has_total) {
            for [place, height] in heights(&layer.mark) {
                if let Some((sum, count)) =
                    sums.get_mut(place.round() as usize).filter(|_| height.is_finite())
                {
                    (*sum, *count) = (*sum + height, *count + 1.0);
                }
            }
        }
        for (value, (sum, count)) in values.iter_mut().zip(sums).filter(|(v, _)| v.is_nan()) {
            *value = sum / count;
        }
    }
    let mut order: Vec<usize> = (0..names.len()).collect();
    // `max` takes an unknown value for the least.
    order.sort_by(|&a, &b| values[b].max(f64::MIN).total_cmp(&values[a].max(f64::MIN)));
    let mut shifts = vec![0.0; order.len()];
    order.iter().enumerate().for_each(|(new, &old)| shifts[old] = new as f64 - old as f64);
    *names = order.iter().map(|&old| names[old].clone()).collect();

    let shift = |place: &mut f64| *place += shifts.get(place.round() as usize).unwrap_or(&0.0);
    for layer in panels.iter_mut().flat_map(|layers| layers.iter_mut()).filter(|l| is_along(l)) {
        match &mut layer.mark {
            Mark::Points(rows) | Mark::Line(rows) => {
                rows.iter_mut().for_each(|row| shift(&mut row[0]));
                rows.sort_by(|a, b| a[0].total_cmp(&b[0]));
            }
            Mark::Band(rows) => {
                rows.iter_mut().for_each(|row| shift(&mut row[0]));
                rows.sort_by(|a, b| a[0].total_cmp(&b[0]));
            }
            Mark::Bars(rows) => rows.iter_mut().flat_map(|row| &mut row[..2]).for_each(shift),
            Mark::Intervals(rows) => rows.iter_mut().for_each(|row| shift(&mut row[0])),
            Mark::Boxes(boxes) => boxes.iter_mut().for_each(|(place, _)| shift(place)),
            Mark::Rule(_) | Mark::Segments(_) | Mark::Labels(_) => {}
        }
    }
}

/// The place and the height of each estimate, bar or box.
fn heights(mark: &Mark) -> Vec<[f64; 2]> {
    match mark {
        Mark::Bars(rows) => rows.iter().map(|&[a, b, height]| [a.midpoint(b), height]).collect(),
        Mark::Intervals(rows) => rows.iter().map(|row| [row[0], row[1]]).collect(),
        Mark::Boxes(boxes) => boxes.iter().map(|(x, of)| [*x, of.quartiles[1]]).collect(),
        _ => Vec::new(),
    }
}
