use stat_types::Groups;

/// Which of some stacked periods are estimated together.
///
/// Each period's weights add up to the whole population, so a total over several must be their
/// [`average`](Self::average).
///
/// ```
/// use pnadc::{Groups, Pools};
///
/// let periods = Groups::of(&["2023Q4", "2024Q1", "2024Q2"]);
/// let years = Groups::of(&[2023, 2024, 2024]);
/// let pools = Pools::new(&periods, &years, &[true; 3]);
/// assert_eq!([0, 1, 2].map(|period| pools.size(period)), [1, 2, 2]);
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Pools {
    sizes: Vec<usize>,
}

impl Pools {
    /// Pools the periods that have rows in the same domain, directly or through other periods.
    /// `wanted` has one entry a period, and one that is not wanted stays alone.
    pub fn new(periods: &Groups, domains: &Groups, wanted: &[bool]) -> Self {
        let mut pool_of: Vec<usize> = (0..periods.count()).collect();
        let mut first_period = vec![None; domains.count()];
        for (&period, &domain) in periods.codes().iter().zip(domains.codes()) {
            if wanted.get(period as usize) == Some(&true) {
                let first = *first_period[domain as usize].get_or_insert(period);
                let (kept, merged) = (pool_of[first as usize], pool_of[period as usize]);
                if kept != merged {
                    pool_of
                        .iter_mut()
                        .filter(|pool| **pool == merged)
                        .for_each(|pool| *pool = kept);
                }
            }
        }
        let mut members = vec![0; pool_of.len()];
        pool_of.iter().for_each(|&pool| members[pool] += 1);
        Self { sizes: pool_of.iter().map(|&pool| members[pool]).collect() }
    }

    /// The number of periods in this period's pool, itself included.
    ///
    /// # Panics
    /// If there is no such period.
    pub fn size(&self, period: usize) -> usize {
        self.sizes[period]
    }

    /// Weights, or known totals, divided by the size of each row's pool, so that a total counts the
    /// population once.
    ///
    /// # Panics
    /// If `periods` are not those of the pools.
    pub fn average(&self, periods: &Groups, weights: &[f64]) -> Vec<f64> {
        let share = |(weight, &period): (&f64, &u32)| weight / self.size(period as usize) as f64;
        weights.iter().zip(periods.codes()).map(share).collect()
    }

    /// Whether each period has any of the selected rows.
    pub fn having_rows(periods: &Groups, selected: &[bool]) -> Vec<bool> {
        let mut has_rows = vec![false; periods.count()];
        for (&period, &is_selected) in periods.codes().iter().zip(selected) {
            has_rows[period as usize] |= is_selected;
        }
        has_rows
    }

    /// Whether `values` vary between the periods and within none, as a date does.
    pub fn tells_apart(periods: &Groups, values: &Groups) -> bool {
        values.count() > 1
            && periods.cross(values).is_ok_and(|(both, _)| both.count() == periods.count())
    }

    /// Whether any estimate spans periods.
    pub fn span_periods(&self) -> bool {
        self.sizes.iter().any(|&size| size > 1)
    }
}
