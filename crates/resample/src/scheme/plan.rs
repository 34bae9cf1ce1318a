use std::borrow::Cow;
use std::ops::Range;

use stat_types::{check_length, gather};

use super::{Blocks, Scheme, blocks};
use crate::draws::{Multinomial, Uniform};
use crate::{Error, Groups};

/// A checked scheme. It numbers the rows so that every stratum and cluster is one run of them;
/// a *unit* is what gets drawn, a cluster or else a row.
#[derive(Debug)]
pub(crate) struct Plan {
    pub sampling: Sampling,
    pub rows: usize,
    /// The caller's row at each position, where they differ.
    order: Option<Vec<u32>>,
    /// Where each cluster starts, and the last one ends.
    cluster_starts: Option<Vec<u32>>,
    pub strata: Vec<Stratum>,
    /// For two stages, the sampler of each cluster's rows.
    pub within: Vec<Uniform>,
    /// For a difference, the side of each row: 0 is added and 1 subtracted.
    pub sides: Option<Vec<u8>>,
    /// Whether side 1 divides instead.
    pub is_ratio: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Sampling {
    /// The ordinary bootstrap, with each side of a difference as a stratum.
    Independent,
    /// In each stratum, one of the m units is set aside at random and m are drawn from the rest:
    /// Hesterberg's bootknife. Like drawing m − 1 and rescaling, it removes the factor (m − 1)/m
    /// from the variance, but it needs no weights, and so suits any statistic.
    Bootknife,
    /// The bootknife of clusters, and then of each drawn cluster an ordinary resample.
    TwoStage,
    /// Runs of consecutive rows, with their length or mean length; 0 until it is chosen.
    Blocks(Blocks, usize),
}

#[derive(Debug)]
pub(crate) struct Stratum {
    pub units: Range<usize>,
    pub sampler: Multinomial,
    /// Chooses the unit to set aside.
    pub aside: Option<Uniform>,
}

impl Plan {
    pub fn new(scheme: &Scheme, rows: usize) -> Result<Self, Error> {
        let sampling = check(scheme, rows)?;
        let unit = if scheme.clusters.is_some() { "cluster" } else { "row" };
        let mut layout = Layout::new(scheme.strata.as_ref(), scheme.clusters.as_ref(), rows)?;
        if let Some(lonely) = layout.sizes.iter().position(|&units| units == 1) {
            return Err(match &scheme.strata {
                Some(strata) => Error::LonelyStratum { stratum: strata.label(lonely), unit },
                None => Error::OneCluster,
            });
        }
        if let Some(between) = &scheme.between {
            let split = layout.split_by(between, unit)?;
            if !split && !matches!(sampling, Sampling::Blocks(..)) {
                // Each group is then a sample of its own, unless a stratum has too little of it.
                let cells = cross(scheme.strata.as_ref(), between)?;
                let finer = Layout::new(Some(&cells), scheme.clusters.as_ref(), rows)?;
                if !finer.sizes.contains(&1) {
                    layout = finer;
                }
            }
        }

        let mut plan = Self::of(sampling, layout, rows);
        plan.sides = (scheme.between.as_ref())
            .map(|between| plan.arrange(between.codes()).iter().map(|&code| code as u8).collect());
        plan.is_ratio = scheme.is_ratio;
        Ok(plan)
    }

    /// A plan from which nothing is drawn, so that a stratum may have a single unit.
    pub fn for_rearranging(
        strata: Option<&Groups>,
        clusters: Option<&Groups>,
        rows: usize,
    ) -> Result<Self, Error> {
        check_rows([strata, clusters], rows)?;
        Ok(Self::of(Sampling::Independent, Layout::new(strata, clusters, rows)?, rows))
    }

    fn of(sampling: Sampling, layout: Layout, rows: usize) -> Self {
        let sets_aside = matches!(sampling, Sampling::Bootknife | Sampling::TwoStage);
        let mut end = 0;
        let strata = layout.sizes.iter().filter(|&&units| units > 0).map(|&units| {
            end += units;
            Stratum {
                units: end - units..end,
                sampler: Multinomial::new(units - usize::from(sets_aside), units),
                aside: sets_aside.then(|| Uniform::new(units)),
            }
        });
        let strata = strata.collect();
        let Layout { order, cluster_starts, .. } = layout;
        let mut plan = Self {
            sampling,
            rows,
            order,
            cluster_starts,
            strata,
            within: vec![],
            sides: None,
            is_ratio: false,
        };
        if sampling == Sampling::TwoStage {
            plan.within =
                (0..plan.units()).map(|unit| Uniform::new(plan.rows_of(unit).len())).collect();
        }
        plan
    }

    /// About how many steps a resample of sums takes. It decides which random stream each
    /// resample has, so statistics that state it get the same resamples.
    pub fn cost(&self) -> usize {
        match self.sampling {
            Sampling::Independent | Sampling::Bootknife => self.units(),
            Sampling::TwoStage => self.rows,
            Sampling::Blocks(_, length) => 4 * (self.rows / length.max(1)),
        }
    }

    /// The caller's number for a row whose value is not that of its cluster's first row.
    pub fn varying_cluster<T: PartialEq>(&self, values: &[T]) -> Option<usize> {
        let mut clusters = (0..self.units()).map(|unit| self.rows_of(unit));
        let row =
            clusters.find_map(|rows| rows.clone().find(|&row| values[row] != values[rows.start]));
        row.map(|row| self.original_row(row))
    }

    /// Whether the plan has blocks whose length is still to be chosen.
    pub fn lacks_block_length(&self) -> bool {
        matches!(self.sampling, Sampling::Blocks(_, 0))
    }

    /// Chooses the length that suits the most persistent of these series, if none was given.
    pub fn choose_block_length<'a>(&mut self, series: impl IntoIterator<Item = &'a [f64]>) {
        if let Sampling::Blocks(kind, length @ 0) = &mut self.sampling {
            *length =
                series.into_iter().map(|series| blocks::choose(series, *kind)).fold(1, usize::max);
        }
    }

    pub fn block_length(&self) -> Option<usize> {
        if let Sampling::Blocks(_, length) = self.sampling { Some(length) } else { None }
    }

    pub fn is_clustered(&self) -> bool {
        self.cluster_starts.is_some()
    }

    pub fn units(&self) -> usize {
        self.cluster_starts.as_ref().map_or(self.rows, |starts| starts.len() - 1)
    }

    #[inline]
    pub fn rows_of(&self, unit: usize) -> Range<usize> {
        match &self.cluster_starts {
            Some(starts) => starts[unit] as usize..starts[unit + 1] as usize,
            None => unit..unit + 1,
        }
    }

    /// The unit of each row.
    pub fn unit_codes(&self) -> Vec<u32> {
        let repeated = |unit| self.rows_of(unit).map(move |_| unit as u32);
        (0..self.units()).flat_map(repeated).collect()
    }

    /// The caller's number for a row.
    pub fn original_row(&self, row: usize) -> usize {
        self.order.as_ref().map_or(row, |order| order[row] as usize)
    }

    /// The caller's values in the plan's order.
    pub fn arrange<'a, T: Copy>(&self, values: &'a [T]) -> Cow<'a, [T]> {
        match &self.order {
            Some(order) => gather(values, order).into(),
            None => values.into(),
        }
    }

    /// The sum of the rows' values in each unit.
    pub fn unit_sums<'a>(&self, values: &'a [f64]) -> Cow<'a, [f64]> {
        if !self.is_clustered() {
            return values.into();
        }
        (0..self.units()).map(|unit| values[self.rows_of(unit)].iter().sum::<f64>()).collect()
    }
}

fn check_rows<const N: usize>(groups: [Option<&Groups>; N], rows: usize) -> Result<(), Error> {
    if rows < 2 {
        return Err(Error::TooFewRows { needed: 2, found: rows });
    }
    if rows > 2_000_000_000 {
        return Err(Error::TooManyRows(rows));
    }
    for groups in groups.into_iter().flatten() {
        check_length("group codes", rows, groups.len())?;
    }
    Ok(())
}

fn check(scheme: &Scheme, rows: usize) -> Result<Sampling, Error> {
    check_rows([&scheme.strata, &scheme.clusters, &scheme.between].map(Option::as_ref), rows)?;
    if scheme.two_stage && scheme.clusters.is_none() {
        return Err(Error::Settings("two-stage resampling needs clusters"));
    }
    let structured = scheme.strata.is_some() || scheme.clusters.is_some();
    match (scheme.blocks, scheme.block_length) {
        (Some(_), _) if structured => {
            Err(Error::Settings("blocks cannot be combined with strata or clusters"))
        }
        (Some(_), Some(length)) if !(1..rows).contains(&length) => {
            Err(Error::BlockLength { length, rows })
        }
        (Some(blocks), length) => Ok(Sampling::Blocks(blocks, length.unwrap_or(0))),
        (None, Some(_)) => Err(Error::Settings("a block length needs a kind of blocks")),
        (None, None) if scheme.two_stage => Ok(Sampling::TwoStage),
        (None, None) if structured => Ok(Sampling::Bootknife),
        (None, None) => Ok(Sampling::Independent),
    }
}

fn cross(outer: Option<&Groups>, inner: &Groups) -> Result<Groups, Error> {
    Ok(match outer {
        Some(outer) => outer.cross(inner)?.0,
        None => inner.clone(),
    })
}

/// Rows in order of stratum and cluster.
struct Layout {
    order: Option<Vec<u32>>,
    cluster_starts: Option<Vec<u32>>,
    /// The number of units in each stratum.
    sizes: Vec<usize>,
}

impl Layout {
    fn new(strata: Option<&Groups>, clusters: Option<&Groups>, rows: usize) -> Result<Self, Error> {
        let order_by = |groups: &Groups| {
            (!groups.codes().is_sorted()).then(|| groups.members().rows().to_vec())
        };
        let Some(clusters) = clusters else {
            let sizes = strata.map_or(vec![rows], Groups::sizes);
            return Ok(Self { order: strata.and_then(order_by), cluster_starts: None, sizes });
        };
        let strata = strata.cloned().unwrap_or_else(|| Groups::single(rows));
        let (units, pairs) = strata.cross(clusters)?;
        let mut sizes = vec![0; strata.count()];
        pairs.iter().for_each(|&(stratum, _)| sizes[stratum as usize] += 1);
        let mut starts = vec![0];
        for size in units.sizes() {
            starts.push(starts[starts.len() - 1] + size as u32);
        }
        Ok(Self { order: order_by(&units), cluster_starts: Some(starts), sizes })
    }

    /// Whether some cluster holds rows of both groups. Checks that each has two units.
    fn split_by(&self, between: &Groups, unit: &'static str) -> Result<bool, Error> {
        if between.count() != 2 {
            return Err(Error::NotTwoGroups(between.count()));
        }
        let (mut units, mut split) = (between.sizes(), false);
        if let Some(starts) = &self.cluster_starts {
            units.fill(0);
            for span in starts.windows(2) {
                let mut present = [0; 2];
                for row in span[0]..span[1] {
                    let row = self.order.as_ref().map_or(row, |order| order[row as usize]);
                    present[between.codes()[row as usize] as usize] = 1;
                }
                units.iter_mut().zip(present).for_each(|(units, present)| *units += present);
                split |= present == [1, 1];
            }
        }
        match units.iter().position(|&units| units < 2) {
            Some(group) => Err(Error::SmallGroup { group: between.label(group), unit }),
            None => Ok(split),
        }
    }
}
