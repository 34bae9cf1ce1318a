//! The test of two groups.

use stat_math::arithmetic::Arithmetic;
use stat_math::vector::mean;

use super::arrangements::{Arrangements, Source, count_ones, has};
use super::{Null, Permutation, Permuted, Test};
use crate::aggregate::{self, Measure};
use crate::builtin::{Composite, Reader, Replicate};
use crate::kernels::{MASKS, masked_sums};
use crate::scheme::Plan;
use crate::{Aggregate, Error, Groups, Statistic};

/// Units in two groups, and the ways to deal them again.
struct Division {
    plan: Plan,
    observed: Vec<u64>,
    arrangements: Arrangements,
    /// The units in each group.
    sizes: [usize; 2],
}

impl Permutation {
    /// Tests whether a function of aggregates differs between two groups: the first less the second.
    ///
    /// # Errors
    /// Other than two groups with rows, a cluster in both, strata of which none holds both, or a
    /// statistic that is undefined in a group.
    pub fn between(
        &self,
        groups: &Groups,
        function: &Arithmetic<Aggregate>,
    ) -> Result<Permuted, Error> {
        self.compare(groups, function, false)
    }

    /// Tests whether paired differences lie evenly around zero, by turning their signs at random.
    /// With clusters, all the signs of a cluster turn together. Strata make no difference.
    ///
    /// # Errors
    /// A statistic other than a mean, median or trimmed mean, or a value that is not finite.
    pub fn paired(&self, differences: &[f64], statistic: Statistic) -> Result<Permuted, Error> {
        if !matches!(statistic, Statistic::Mean | Statistic::Median | Statistic::Trimmed(_)) {
            return Err(Error::Settings("a paired test takes mean, median or trimmed:P"));
        }
        statistic.check(&[differences])?;
        // Turning a sign swaps d/2 and −d/2, which lie in a stratum of their own.
        let halves: Vec<f64> = differences.iter().flat_map(|d| [d / 2.0, -d / 2.0]).collect();
        let sides = Groups::from_codes((0..halves.len() as u32).map(|row| row % 2).collect(), 2)?;
        let pairs = match &self.clusters {
            Some(clusters) => clusters.clone(),
            None => Groups::each_row(differences.len()),
        };
        let twice = pairs.codes().iter().flat_map(|&code| [code; 2]).collect();
        let swapping = Self {
            strata: Some(Groups::from_codes(twice, pairs.count())?),
            clusters: self.clusters.as_ref().map(|_| sides.clone()),
            ..self.clone()
        };
        swapping.compare(&sides, &Arithmetic::of(Aggregate::new(statistic, &[&halves])), true)
    }

    /// [`between`](Self::between) for any statistic of any rows, which it may rearrange.
    ///
    /// # Errors
    /// The same.
    pub fn between_with<T: Copy + Sync>(
        &self,
        groups: &Groups,
        rows: &[T],
        statistic: impl Fn(&mut [T]) -> f64 + Sync,
    ) -> Result<Permuted, Error> {
        let division = self.divide(groups, rows.len())?;
        let (plan, rows) = (&division.plan, division.plan.arrange(rows));
        let on_sides = |mask: &[u64], sample: &mut Vec<T>| {
            [true, false].map(|is_first| {
                sample.clear();
                for unit in (0..plan.units()).filter(|&unit| has(mask, unit) == is_first) {
                    sample.extend_from_slice(&rows[plan.rows_of(unit)]);
                }
                statistic(sample)
            })
        };
        let [first, second] = on_sides(&division.observed, &mut vec![]);
        let test = Test {
            observed: Replicate { value: first - second, variance: 0.0 },
            null: if self.strata.is_some() { Null::Median } else { Null::At(0.0) },
            magnitude: first.abs().max(second.abs()),
            is_studentised: false,
            count: division.arrangements.count(self.arrangements),
        };
        self.run(test, 4 * rows.len(), || {
            let (mut mask, mut scratch, mut sample) = (division.observed.clone(), vec![], vec![]);
            let (division, on_sides) = (&division, &on_sides);
            move |source: &mut Source, results: &mut [Replicate]| {
                // A closure may take any time.
                for result in results.iter_mut().take_while(|_| self.progress.check().is_ok()) {
                    division.arrangements.next(source, &mut mask, &mut scratch);
                    let [first, second] = on_sides(&mask, &mut sample);
                    result.value = first - second;
                }
            }
        })
    }

    fn divide(&self, groups: &Groups, rows: usize) -> Result<Division, Error> {
        let plan = self.plan(rows)?;
        stat_types::check_length("group codes", rows, groups.len())?;
        if groups.count() != 2 {
            return Err(Error::NotTwoGroups(groups.count()));
        }
        if let Some(empty) = groups.sizes().iter().position(|&size| size == 0) {
            return Err(Error::EmptyGroup(groups.label(empty)));
        }
        let codes = plan.arrange(groups.codes());
        if let Some(row) = plan.varying_cluster(&codes) {
            return Err(Error::DividedCluster { row });
        }
        let mut observed = vec![0; plan.units().div_ceil(64)];
        for unit in (0..plan.units()).filter(|&unit| codes[plan.rows_of(unit).start] == 0) {
            observed[unit / 64] |= 1 << (unit % 64);
        }
        let strata = plan.strata.iter().map(|stratum| stratum.units.clone());
        let arrangements = Arrangements::new(strata, &observed);
        let first = count_ones(&observed);
        Ok(Division { sizes: [first, plan.units() - first], plan, observed, arrangements })
    }

    fn compare(
        &self,
        groups: &Groups,
        function: &Arithmetic<Aggregate>,
        is_paired: bool,
    ) -> Result<Permuted, Error> {
        let division = self.divide(groups, aggregate::check(std::slice::from_ref(function))?)?;
        let composite = Composite::new(function, &division.plan)?;
        // Swapping within pairs leaves the sum of squares as it is, so t would give the same test.
        let is_studentised = aggregate::as_statistic(function) == Some(Statistic::Mean)
            && !(self.is_plain || is_paired || division.sizes.contains(&1));
        let sums = Sums::new(&composite, &division, is_studentised);

        let mut worker = Worker::new(&composite, &division, &sums);
        masked_sums([&division.observed; MASKS], &sums.columns, &mut worker.totals);
        let (observed, magnitude) = worker.evaluate(0);
        let has_total = function.inputs().iter().any(|each| each.measure == Measure::Total);
        let null = if is_paired || self.strata.is_none() && !has_total {
            Null::At(0.0)
        } else if composite.is_summed() {
            worker.totals.fill(0.0);
            Null::At(worker.evaluate(0).0.value)
        } else {
            Null::Median
        };
        let count = division.arrangements.count(self.arrangements);
        let test = Test { observed, null, magnitude, is_studentised, count };
        let cost = if composite.is_summed() { division.plan.units() } else { division.plan.rows };
        self.run(test, cost, || {
            let mut worker = Worker::new(&composite, &division, &sums);
            move |source: &mut Source, results: &mut [Replicate]| worker.fill(source, results)
        })
    }
}

/// What is summed over the first group. The second has the rest.
struct Sums {
    /// The statistic's columns less their means in each stratum, and then, to studentise, the
    /// products of each pair of those. Zeros fill up the masks' last word.
    columns: Vec<Vec<f64>>,
    /// For each group, the sums of the statistic's columns in the average arrangement.
    expected: [Vec<f64>; 2],
    /// The columns of each product, and its sum over both groups.
    products: Vec<(usize, usize, f64)>,
}

impl Sums {
    fn new(composite: &Composite, division: &Division, is_studentised: bool) -> Self {
        let mut columns = composite.by_unit(&division.plan).into_owned();
        let width = columns.len();
        let mut expected = [vec![0.0; width], vec![0.0; width]];
        for units in division.plan.strata.iter().map(|stratum| &stratum.units) {
            let first = units.clone().filter(|&unit| has(&division.observed, unit)).count();
            for (at, column) in columns.iter_mut().enumerate() {
                let centre = mean(&column[units.clone()]);
                column[units.clone()].iter_mut().for_each(|value| *value -= centre);
                expected[0][at] += centre * first as f64;
                expected[1][at] += centre * (units.len() - first) as f64;
            }
        }
        let mut products = vec![];
        if is_studentised {
            for (a, b) in (0..width).flat_map(|a| (a..width).map(move |b| (a, b))) {
                let product: Vec<f64> =
                    columns[a].iter().zip(&columns[b]).map(|(a, b)| a * b).collect();
                products.push((a, b, stat_math::vector::sum(&product)));
                columns.push(product);
            }
        }
        columns.iter_mut().for_each(|column| column.resize(64 * division.observed.len(), 0.0));
        Self { columns, expected, products }
    }
}

/// One thread's buffers.
struct Worker<'a> {
    division: &'a Division,
    sums: &'a Sums,
    reader: Reader<'a>,
    masks: [Vec<u64>; MASKS],
    scratch: Vec<u64>,
    /// The sums of the columns under each mask in turn.
    totals: Vec<f64>,
    slopes: Vec<f64>,
    /// Whether each row is in a group; empty unless an aggregate is ranked.
    counts: Vec<u8>,
}

impl<'a> Worker<'a> {
    fn new(composite: &'a Composite, division: &'a Division, sums: &'a Sums) -> Self {
        Self {
            division,
            sums,
            reader: composite.reader(),
            masks: std::array::from_fn(|_| division.observed.clone()),
            scratch: vec![],
            totals: vec![0.0; MASKS * sums.columns.len()],
            slopes: vec![0.0; sums.expected[0].len()],
            counts: vec![0; if composite.is_summed() { 0 } else { division.plan.rows }],
        }
    }

    fn fill(&mut self, source: &mut Source, results: &mut [Replicate]) {
        for results in results.chunks_mut(MASKS) {
            for mask in &mut self.masks[..results.len()] {
                self.division.arrangements.next(source, mask, &mut self.scratch);
            }
            let masks = self.masks.each_ref().map(Vec::as_slice);
            masked_sums(masks, &self.sums.columns, &mut self.totals);
            for (index, result) in results.iter_mut().enumerate() {
                *result = self.evaluate(index).0;
            }
        }
    }

    /// The difference under one of the masks, and the size of the larger of its two values.
    fn evaluate(&mut self, index: usize) -> (Replicate, f64) {
        let Sums { columns, expected, products } = self.sums;
        let totals = &self.totals[index * columns.len()..][..columns.len()];
        let (excess, crossed) = totals.split_at(self.slopes.len());
        let (mut result, mut magnitude) = (Replicate::default(), 0.0_f64);
        count_rows(&self.division.plan, &self.masks[index], &mut self.counts);
        for (side, sign) in [1.0, -1.0].into_iter().enumerate() {
            let size = self.division.sizes[side];
            let sums = expected[side].iter().zip(excess).map(|(mean, excess)| mean + sign * excess);
            let slopes = (!products.is_empty()).then_some(&mut self.slopes[..]);
            let value = self.reader.of_sums(sums, size, &self.counts, slopes);
            result.value += sign * value;
            magnitude = magnitude.max(value.abs());
            self.counts.iter_mut().for_each(|count| *count ^= 1);

            // The variance of the sum of the units' influences: for rows, Welch's s²/n.
            let (mut squares, mut scale, size) = (0.0, 0.0, size as f64);
            for (&(a, b, whole), &first) in products.iter().zip(crossed) {
                let own = if side == 0 { first } else { whole - first };
                let factor = self.slopes[a] * self.slopes[b] * if a == b { 1.0 } else { 2.0 };
                squares += factor * (own - excess[a] * excess[b] / size);
                scale += (factor * whole).abs();
            }
            if squares > 1e-13 * scale {
                result.variance += squares * size / (size - 1.0);
            }
        }
        (result, magnitude)
    }
}

/// Sets any `counts` to 1 in the rows of the first group, and to 0 elsewhere.
fn count_rows(plan: &Plan, mask: &[u64], counts: &mut [u8]) {
    if plan.is_clustered() && !counts.is_empty() {
        (0..plan.units()).for_each(|unit| counts[plan.rows_of(unit)].fill(has(mask, unit).into()));
        return;
    }
    for (counts, word) in counts.chunks_mut(64).zip(mask) {
        counts.iter_mut().enumerate().for_each(|(bit, count)| *count = (word >> bit & 1) as u8);
    }
}
