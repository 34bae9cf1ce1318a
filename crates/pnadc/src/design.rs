use crate::{Coverage, Error};

/// The column of strata.
pub const STRATUM: &str = "Estrato";
/// The column of primary sampling units, whose ids hold from one quarter to the next.
pub const PSU: &str = "UPA";
/// The columns that identify a household, in every one of its five visits.
pub const HOUSEHOLD: [&str; 3] = [PSU, "V1008", "V1014"];
/// The number of bootstrap replicates that IBGE publishes.
pub const REPLICATES: usize = 200;
/// The least and the greatest ratio of a raked weight to its design weight.
pub const RAKING_BOUNDS: (f64, f64) = (0.2, 5.0);

/// What one sample of the survey stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edition {
    /// A quarter. The yearly topics that are asked in one quarter are of this kind too.
    Quarterly,
    /// A year: one visit of each household, gathered over four quarters.
    Annual,
    /// The one resident of each household who is selected to answer a quarter's topic.
    SelectedInQuarter,
    /// Likewise, over a year.
    SelectedInYear,
}

/// The columns that hold an edition's weights and population projections.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variables {
    /// The weight before calibration.
    pub design_weight: &'static str,
    /// The official weight. Its replicates add `001` to `200` to its name.
    pub weight: &'static str,
    /// The geographic post-strata, and the column with the population of each.
    pub areas: [&'static str; 2],
    /// The classes of sex and age, and the column with the country's population in each.
    pub sex_and_age: [&'static str; 2],
}

impl Edition {
    /// The edition of a file with these columns.
    ///
    /// # Errors
    /// If it has the official weight of neither edition, or of both.
    pub fn of(columns: &[impl AsRef<str>]) -> Result<Self, Error> {
        match [Self::Quarterly, Self::Annual].map(|e| has(columns, &[e.variables().weight])) {
            [true, false] => Ok(Self::Quarterly),
            [false, true] => Ok(Self::Annual),
            [true, true] => Err(Error::MixedEditions),
            [false, false] => Err(Error::NoWeight),
        }
    }

    /// The edition of the selected residents in a file with these columns. The others' weights
    /// are blank.
    ///
    /// # Errors
    /// If it has no weight for them.
    pub fn of_selected(columns: &[impl AsRef<str>]) -> Result<Self, Error> {
        let mut editions = [Self::SelectedInQuarter, Self::SelectedInYear];
        if matches!(Self::of(columns), Ok(Self::Annual)) {
            editions.reverse();
        }
        let is_there = |edition: &Self| has(columns, &[edition.variables().weight]);
        editions.into_iter().find(is_there).ok_or(Error::NoSelectedWeight)
    }

    /// Whether it is a sample of selected residents.
    pub fn is_selected(self) -> bool {
        matches!(self, Self::SelectedInQuarter | Self::SelectedInYear)
    }

    /// The names of its weights and projections.
    pub fn variables(self) -> Variables {
        let [design_weight, weight, by_area, by_sex_and_age] = match self {
            Self::Quarterly => ["V1027", "V1028", "V1029", "V1033"],
            Self::Annual => ["V1031", "V1032", "V1030", "V1034"],
            Self::SelectedInQuarter => ["V1035", "V1036", "V1037", "V1038"],
            Self::SelectedInYear => ["V1039", "V1040", "V1041", "V1042"],
        };
        let (areas, sex_and_age) = (["posest", by_area], ["posest_sxi", by_sex_and_age]);
        Variables { design_weight, weight, areas, sex_and_age }
    }

    /// Whether all of its replicate weights are among these columns.
    pub fn has_replicates(self, columns: &[impl AsRef<str>]) -> bool {
        let weight = self.variables().weight;
        (1..=REPLICATES).all(|index| has(columns, &[&format!("{weight}{index:03}")]))
    }
}

fn has(columns: &[impl AsRef<str>], names: &[&str]) -> bool {
    names
        .iter()
        .all(|name| columns.iter().any(|column| column.as_ref().trim().eq_ignore_ascii_case(name)))
}

/// How the variance of an estimate is found. The estimate is IBGE's own under each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Design {
    /// The official weight with its bootstrap replicates. Right for an extract too, but not for an
    /// estimate that spans periods: nothing says that their replicates are drawn together.
    Replicates,
    /// Strata and PSUs, with the design weight raked to both projections, equal within a household
    /// and within [`RAKING_BOUNDS`].
    Raked,
    /// Strata and PSUs, post-stratified by area.
    PostStratified,
    /// Strata and PSUs with the official weight as it is, because the rows are only part of their
    /// post-strata: calibrating would inflate them to the whole population.
    Extract,
    /// Strata and PSUs with the official weight as it is, because the projections are not there.
    Uncalibrated,
}

impl Design {
    /// The best design without replicates that a file supports.
    ///
    /// `coverage` is given the names of a projection's key and total. It says how the official
    /// weights compare with that projection, as [`Coverage::of`] does.
    ///
    /// # Errors
    /// [`Error::NoDesign`] without strata or PSUs, [`Error::CountedTwice`] where the weights
    /// exceed the population, and those of `coverage`.
    pub fn linearised<E: From<Error>>(
        edition: Edition,
        columns: &[impl AsRef<str>],
        mut coverage: impl FnMut([&'static str; 2]) -> Result<Coverage, E>,
    ) -> Result<Self, E> {
        let Variables { design_weight, areas, sex_and_age, .. } = edition.variables();
        if let Some(column) = [STRATUM, PSU].into_iter().find(|name| !has(columns, &[name])) {
            return Err(Error::NoDesign { column }.into());
        }
        if !has(columns, &areas) {
            return Ok(Self::Uncalibrated);
        }
        match coverage(areas)? {
            Coverage::Whole => {}
            Coverage::Part => return Ok(Self::Extract),
            Coverage::Excess => return Err(Error::CountedTwice { column: areas[1] }.into()),
        }
        // A whole state matches the projections of its areas, but not the country's by sex and age.
        let can_rake = [&sex_and_age[..], &HOUSEHOLD, &[design_weight]].map(|n| has(columns, n));
        // Only for whole households is IBGE's raking known well enough to repeat.
        let rakes = can_rake == [true; 3]
            && !edition.is_selected()
            && coverage(sex_and_age)? == Coverage::Whole;
        Ok(if rakes { Self::Raked } else { Self::PostStratified })
    }

    /// One sentence that names the design and its columns.
    pub fn describe(self, edition: Edition) -> String {
        let Variables { design_weight, weight, areas: [area, total], sex_and_age } =
            edition.variables();
        let units = format!("strata {STRATUM} and PSUs {PSU}");
        let design = match self {
            Self::Replicates => {
                format!("weight {weight} with its {REPLICATES} bootstrap replicates")
            }
            Self::Raked => format!(
                "{units}, with {design_weight} raked to {area} = {total} and {}, equal within a \
                 household",
                sex_and_age.join(" = ")
            ),
            Self::PostStratified => {
                format!("{units}, with {weight} post-stratified to {area} = {total}")
            }
            Self::Extract => format!(
                "{units}, with {weight} as it is. It does not sum to {total} in every {area}, so \
                 the file is an extract and is not calibrated"
            ),
            Self::Uncalibrated => format!(
                "{units}, with {weight} as it is. Without {area} and {total}, standard errors miss \
                 the gain from calibration"
            ),
        };
        let edition = match edition {
            Edition::Quarterly => "quarterly",
            Edition::Annual => "annual",
            Edition::SelectedInQuarter | Edition::SelectedInYear => "selected residents",
        };
        format!("PNAD Contínua, {edition}: {design}")
    }
}
