//! What IBGE's file names say: `PNADC_2019_visita1_20230811.zip`, `input_PNADC_trimestral.txt`.

use std::ops::RangeInclusive;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Series {
    Quarterly,
    Visit(u8),
    /// The yearly topics that are asked in this quarter.
    Topics(u8),
}

/// The microdata that a file holds or describes, as far as its name tells.
#[derive(Debug, Clone, Default)]
pub(crate) struct Scope {
    series: Option<Series>,
    years: Option<RangeInclusive<u16>>,
    /// The day of its release, as in 20230811.
    release: Option<u32>,
}

impl Scope {
    /// A name without `PNADC` is not IBGE's, and says nothing.
    pub fn of(path: &str) -> Self {
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
        let mut scope = Self::default();
        let Some((_, rest)) = name.split_once("pnadc") else { return scope };
        for word in rest.split(|c: char| !c.is_ascii_alphanumeric()) {
            let numbered = |stem: &str| word.strip_prefix(stem)?.parse::<u8>().ok();
            match (word.len(), word.parse::<u32>()) {
                (4, Ok(year @ 2012..2100)) => {
                    let first = scope.years.map_or(year as u16, |years| *years.start());
                    scope.years = Some(first.min(year as u16)..=first.max(year as u16));
                }
                (6, Ok(period)) if (1..=4).contains(&(period / 10_000)) => {
                    scope.series = Some(Series::Quarterly);
                }
                (8, Ok(day @ 2012_0000..)) => scope.release = Some(day),
                _ if word == "trimestral" => scope.series = Some(Series::Quarterly),
                _ => {
                    let topics = || numbered("trimestre").map(Series::Topics);
                    scope.series =
                        numbered("visita").map(Series::Visit).or_else(topics).or(scope.series);
                }
            }
        }
        // One layout serves every quarter, whatever year someone has added to its name.
        if scope.series == Some(Series::Quarterly) {
            scope.years = None;
        }
        scope
    }

    /// The records' own year outranks that of the name.
    pub fn in_year(self, year: Option<u16>) -> Self {
        Self { years: year.map(|year| year..=year).or(self.years), ..self }
    }

    pub fn contradicts(&self, other: &Self) -> bool {
        self.agreements(other)[..2].contains(&Some(false))
    }

    /// Greater for a better match. Files are released again without a new layout, so another day
    /// of release contradicts nothing.
    pub fn likeness(&self, other: &Self) -> [bool; 3] {
        self.agreements(other).map(|agrees| agrees == Some(true))
    }

    fn agreements(&self, other: &Self) -> [Option<bool>; 3] {
        let years = self.years.as_ref().zip(other.years.as_ref());
        [
            self.series.zip(other.series).map(|(own, other)| own == other),
            years.map(|(own, other)| own.start() <= other.end() && other.start() <= own.end()),
            self.release.zip(other.release).map(|(own, other)| own == other),
        ]
    }
}
