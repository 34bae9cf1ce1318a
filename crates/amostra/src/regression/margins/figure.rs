use stat_formula::Column;
use stat_types::{Groups, Level};

use super::Moves;
use super::moved::Scale;
use crate::figure::{Axis, Figure, Layer, Panel};
use crate::{Report, Result};

impl Moves {
    /// A panel for each moved column: a profile with its band along a number, and otherwise a point
    /// for each level. Each group of the report's keys is a series.
    pub fn figure(&self, report: &Report, null: Option<f64>, level: Level) -> Result<Figure> {
        let columns = Column::all_of(&report.rows)?;
        let leading = columns.iter().take_while(|column| column.name() != "estimate");
        let keys: Vec<&Column> = leading.filter(|column| column.name() != "term").collect();
        let terms = report.column("term")?;
        let numbers = [
            report.numbers("estimate")?,
            report.numbers("conf_low")?,
            report.numbers("conf_high")?,
        ];
        let series_of = |row: usize| {
            let texts = keys.iter().map(|key| key.text(row).unwrap_or("(missing)".into()));
            texts.collect::<Vec<_>>().join(", ")
        };
        let null = null.or(self.are_effects.then_some(0.0));
        let measure = if self.are_effects { "change in the prediction" } else { "mean prediction" };

        let mut figure = Figure::default();
        for moved in &self.columns {
            let level_of = |row: usize| match terms.text(row)?.strip_prefix(&moved.name)? {
                "" => Some(moved.name.clone()),
                rest => Some(rest.strip_prefix('[')?.strip_suffix(']')?.to_owned()),
            };
            let rows: Vec<(usize, String)> =
                (0..terms.len()).filter_map(|row| Some((row, level_of(row)?))).collect();
            let is_profile = matches!(&moved.scale, Scale::Number(values) if values.len() > 2);
            let mut levels: Vec<&str> = Vec::new();
            let mut places = Vec::new();
            for (_, level) in &rows {
                let place = levels.iter().position(|known| known == level).unwrap_or(levels.len());
                levels.extend((place == levels.len()).then_some(&**level));
                places.push(if is_profile {
                    level.parse().unwrap_or(f64::NAN)
                } else {
                    place as f64
                });
            }

            let mut layers = Vec::from_iter(null.map(Layer::horizontal_rule));
            let (series, names) = Groups::from_keys(rows.iter().map(|(row, _)| series_of(*row)));
            let members = series.members();
            let mut members: Vec<(&[u32], &String)> = members.iter().zip(&names).collect();
            members.sort_by_key(|(own, _)| own[0]);
            for (own, name) in members {
                let mut own: Vec<usize> = own.iter().map(|&at| at as usize).collect();
                own.sort_by(|&a, &b| places[a].total_cmp(&places[b]));
                let x: Vec<f64> = own.iter().map(|&at| places[at]).collect();
                let pick =
                    |all: &[f64]| own.iter().map(|&at| all[rows[at].0]).collect::<Vec<f64>>();
                let [estimate, low, high] = &numbers.each_ref().map(|all| pick(all));
                let marks = if is_profile {
                    vec![Layer::band(&x, low, high), Layer::line(&x, estimate)]
                } else {
                    vec![Layer::intervals(&x, estimate, low, high)]
                };
                layers.extend(marks.into_iter().map(|layer| layer.series(name)));
            }
            let (panel, measure) = (Panel::new(""), Axis::new(measure).free());
            figure = figure.panel(if is_profile {
                panel.x(Axis::new(&moved.name).free()).y(measure).layers(layers)
            } else {
                let levels = Axis::categories(&moved.name, levels);
                panel.x(measure).y(levels).layers(layers.into_iter().map(Layer::flip))
            });
        }
        let legend = keys.iter().map(|key| key.name()).collect::<Vec<_>>().join(", ");
        let caption = format!("With {level} confidence intervals.");
        Ok(figure.title(report.title().unwrap_or_default()).caption(caption).legend(legend))
    }
}
