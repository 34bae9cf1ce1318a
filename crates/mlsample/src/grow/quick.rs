//! The search of a forest: a few candidate predictors, sixteen at a time.
//!
//! A small node compares exact ranks. A large one adds its draws to histograms of up to 254 bins,
//! which are spread afresh over the node's own range wherever it fills few of them.

use fearless_simd::{Level, dispatch};
use stat_math::cache::prefetch;

use super::lanes::{Aligned, Best, Kernels, LANES, grown};
use super::levels::{LevelSearch, Thoroughness};
use super::ranks::BINS;
use super::{Cut, Draw, Node, Order, Ranks, Scale, Zoom};

/// A histogram of a finely ranked predictor is made again if fewer bins than this hold draws.
const ZOOM_BELOW: u32 = 16;

pub(crate) struct QuickSearch<'a> {
    ranks: &'a Ranks<'a>,
    /// Whether some column needs the search of levels.
    has_levels: bool,
    level: Level,
    kernels: Kernels,
    levels: LevelSearch,
    orders: Vec<Order>,
    keys: Vec<Aligned<u32>>,
}

/// The best threshold of each of up to sixteen orders.
struct Found<'a> {
    orders: &'a [Order],
    best: &'a Best,
    /// A scale for each lane, or one for all.
    scales: &'a [Scale],
}

impl Found<'_> {
    fn scores(&self) -> &[f32] {
        &self.best.score[..self.orders.len()]
    }

    fn cut(&self, lane: usize) -> Cut {
        let (order, last) = (self.orders[lane], self.best.last[lane]);
        match self.scales[lane.min(self.scales.len() - 1)] {
            Scale::Ranks => Cut::Ordered { order, scale: Scale::Ranks, last },
            scale => Cut::Ordered { order, scale, last: order.key(last) },
        }
    }
}

/// Calls a method with the least of 4, 8, 12 and 16 lanes that holds `$count`.
macro_rules! in_lanes {
    ($count:expr, $this:ident.$method:ident($($argument:expr),*)) => {
        match $count {
            0..=4 => $this.$method::<4>($($argument),*),
            5..=8 => $this.$method::<8>($($argument),*),
            9..=12 => $this.$method::<12>($($argument),*),
            _ => $this.$method::<16>($($argument),*),
        }
    };
}

impl<'a> QuickSearch<'a> {
    pub fn new(ranks: &'a Ranks<'a>) -> Self {
        Self {
            ranks,
            has_levels: (0..ranks.columns.len() as u32).any(|column| !is_ordered(ranks, column)),
            level: Level::new(),
            kernels: Kernels::default(),
            levels: LevelSearch::new(Thoroughness::Discounted),
            orders: Vec::new(),
            keys: Vec::new(),
        }
    }

    /// The best cut on one of the `candidates`; the earliest of them wins a tie.
    pub fn best(&mut self, node: &Node, draws: &[Draw], candidates: &[u32]) -> Option<Cut> {
        let (mut score, mut best) = (-1.0, None);
        self.thresholds(node, draws, candidates, |found| {
            // The bits of scores that are not negative order as the scores do.
            let lanes = found.scores().iter().zip(0..);
            let ranked = lanes.map(|(score, lane)| {
                i64::from(score.to_bits() as i32) << 32 | (LANES as i64 - lane)
            });
            let lane = LANES - ranked.fold(i64::MIN, i64::max) as u32 as usize;
            if found.scores()[lane] > score {
                (score, best) = (found.scores()[lane], Some(found.cut(lane)));
            }
        });
        if !self.has_levels {
            return best;
        }
        let mut floor =
            if score >= 0.0 { f64::from(score) * self.kernels.gain_per_score } else { -1.0 };
        for &column in candidates {
            if !is_ordered(self.ranks, column)
                && let Some((gain, cut)) = self.levels.best(self.ranks, node, draws, column, floor)
            {
                (floor, best) = (gain, Some(cut));
            }
        }
        best
    }

    /// Sets `gains[column]` to the gain of the best cut on each of `columns`.
    pub fn gains(&mut self, node: &Node, draws: &[Draw], columns: &[u32], gains: &mut [f64]) {
        gains.fill(0.0);
        self.thresholds(node, draws, columns, |found| {
            for (order, &score) in found.orders.iter().zip(found.scores()) {
                let gain = &mut gains[order.column as usize];
                *gain = gain.max(score.into());
            }
        });
        for &column in columns {
            gains[column as usize] = if is_ordered(self.ranks, column) {
                gains[column as usize] * self.kernels.gain_per_score
            } else {
                self.levels.best(self.ranks, node, draws, column, 0.0).map_or(0.0, |(gain, _)| gain)
            };
        }
    }

    /// Reports the best threshold of each ordered column, with missing values on either side.
    #[inline]
    fn thresholds(
        &mut self,
        node: &Node,
        draws: &[Draw],
        columns: &[u32],
        mut report: impl FnMut(Found),
    ) {
        let mut orders = std::mem::take(&mut self.orders);
        orders.clear();
        for &column in columns.iter().filter(|&&column| is_ordered(self.ranks, column)) {
            orders.push(Order { column, missing_last: false });
            if self.ranks.columns[column as usize].has_missing {
                orders.push(Order { column, missing_last: true });
            }
        }
        if !orders.is_empty() {
            self.kernels.prepare(node, draws);
        }
        for orders in orders.chunks(LANES) {
            // Comparing all pairs costs the square of the draws, and a scan grows with the bins.
            let distinct = |order: &Order| self.ranks.columns[order.column as usize].distinct;
            let top = if draws.len() <= 8 {
                BINS
            } else {
                orders.iter().map(distinct).fold(0, u32::max).min(BINS)
            };
            if draws.len().pow(2) <= top as usize * (8 + 2 * node.shares.len()) {
                in_lanes!(orders.len(), self.gather(orders, draws));
                report(Found {
                    orders,
                    best: &self.compare_all(node, draws),
                    scales: &[Scale::Ranks],
                });
            } else {
                self.search_bins(node, draws, orders, top, &mut report);
            }
        }
        self.orders = orders;
    }

    fn search_bins(
        &mut self,
        node: &Node,
        draws: &[Draw],
        orders: &[Order],
        top: u32,
        report: &mut impl FnMut(Found),
    ) {
        in_lanes!(orders.len(), self.fill_bins(node, draws, orders));
        let best = self.scan(node, orders, top);
        report(Found { orders, best: &best, scales: &[Scale::Bins] });
        let sparse =
            orders.iter().zip(best.occupied).filter(|&(_, occupied)| occupied < ZOOM_BELOW);
        let (coarse, zooms): (Vec<Order>, Vec<Zoom>) =
            sparse.filter_map(|(&order, _)| Some((order, self.zoom(draws, order)?))).unzip();
        if !coarse.is_empty() {
            in_lanes!(coarse.len(), self.fill_zoomed(node, draws, &coarse, &zooms));
            let scales: Vec<Scale> = zooms.into_iter().map(Scale::Zoomed).collect();
            report(Found {
                orders: &coarse,
                best: &self.scan(node, &coarse, BINS),
                scales: &scales,
            });
        }
    }

    /// Finer bins for a column, unless its own are exact or the node holds one value of it.
    fn zoom(&self, draws: &[Draw], order: Order) -> Option<Zoom> {
        let column =
            Some(&self.ranks.columns[order.column as usize]).filter(|column| column.is_binned())?;
        let ranks = draws.iter().map(|draw| self.ranks.rank(column, draw.row));
        // Less 1, a missing value wraps round and cannot be the least.
        let (below, most) = ranks.fold((u32::MAX, 0), |(below, most), rank| {
            (below.min(rank.wrapping_sub(1)), most.max(rank))
        });
        (below < most.saturating_sub(1)).then(|| Zoom::over(below + 1, most))
    }

    fn gather<const N: usize>(&mut self, orders: &[Order], draws: &[Draw]) {
        let keys = grown(&mut self.keys, draws.len());
        let ranks = self.ranks;
        if ranks.fine.is_empty() {
            Reader::<_, N>::new(ranks, &ranks.bins, orders).gather(draws, keys);
        } else {
            Reader::<_, N>::new(ranks, &ranks.fine, orders).gather(draws, keys);
        }
        for (lane, order) in orders.iter().enumerate().filter(|(_, order)| order.missing_last) {
            keys.iter_mut().for_each(|key| key.0[lane] = order.key(key.0[lane]));
        }
    }

    fn fill_bins<const N: usize>(&mut self, node: &Node, draws: &[Draw], orders: &[Order]) {
        let reader = Reader::<_, N>::new(self.ranks, &self.ranks.bins, orders);
        self.kernels.fill::<N, _>(
            node,
            draws,
            #[inline(always)]
            |row| reader.row(row),
            |row| reader.fetch(row),
        );
    }

    fn fill_zoomed<const N: usize>(
        &mut self,
        node: &Node,
        draws: &[Draw],
        orders: &[Order],
        zooms: &[Zoom],
    ) {
        let reader = Reader::<_, N>::new(self.ranks, &self.ranks.fine, orders);
        let zooms: &[Zoom; N] =
            &std::array::from_fn(|lane| zooms.get(lane).copied().unwrap_or_default());
        self.kernels.fill::<N, _>(
            node,
            draws,
            #[inline(always)]
            |row| {
                let rank = reader.row(row);
                #[inline(always)]
                move |lane: usize| zooms[lane].bin(rank(lane))
            },
            |row| reader.fetch(row),
        );
    }

    fn compare_all(&self, node: &Node, draws: &[Draw]) -> Best {
        let keys = &self.keys[..draws.len()];
        dispatch!(self.level, simd => self.kernels.compare_all(simd, node, draws, keys))
    }

    /// Scans filled histograms whose last bin is `top`.
    fn scan(&mut self, node: &Node, orders: &[Order], top: u32) -> Best {
        let top = top as usize + 1;
        for (lane, _) in orders.iter().enumerate().filter(|(_, order)| order.missing_last) {
            self.kernels.move_missing(node, lane, top);
        }
        dispatch!(self.level, simd => self.kernels.scan(simd, node, top))
    }
}

#[inline]
fn is_ordered(ranks: &Ranks, column: u32) -> bool {
    ranks.columns[column as usize].is_ordered()
}

/// Reads rows' cells in `N` columns of a matrix.
struct Reader<'a, T, const N: usize> {
    matrix: &'a [T],
    stride: usize,
    /// The largest offset.
    reach: usize,
    offsets: [usize; N],
}

impl<'a, T: Copy, const N: usize> Reader<'a, T, N> {
    /// Spare lanes repeat the last of `orders`.
    #[inline(always)]
    fn new(ranks: &Ranks, matrix: &'a [T], orders: &[Order]) -> Self {
        let reach = ranks.columns[ranks.columns.len() - 1].offset;
        let mut offsets = [0; N];
        for (lane, offset) in offsets.iter_mut().enumerate() {
            *offset = ranks.columns[orders[lane.min(orders.len() - 1)].column as usize].offset;
            // Checked here once, so that the compiler need not check every cell.
            assert!(*offset <= reach);
        }
        Self { matrix, stride: ranks.row_stride, reach, offsets }
    }

    /// Starts to load both ends of a row.
    #[inline(always)]
    fn fetch(&self, row: u32) {
        let first = self.matrix.as_ptr().wrapping_add(row as usize * self.stride);
        prefetch(first);
        prefetch(first.wrapping_add(self.stride - 1));
    }

    /// A row's cell in each lane.
    #[inline(always)]
    fn row(&self, row: u32) -> impl Fn(usize) -> T {
        let cells = &self.matrix[row as usize * self.stride..][..=self.reach];
        #[inline(always)]
        move |lane| cells[self.offsets[lane]]
    }

    #[inline(always)]
    fn gather(&self, draws: &[Draw], keys: &mut [Aligned<u32>])
    where
        T: Into<u32>,
    {
        for (key, draw) in keys.iter_mut().zip(draws) {
            let cell = self.row(draw.row);
            for lane in 0..N {
                key.0[lane] = cell(lane).into();
            }
        }
    }
}
