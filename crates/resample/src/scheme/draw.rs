use std::iter;
use std::ops::Range;

use rand::RngExt;

use super::{Blocks, Plan, Sampling};
use crate::draws::{Generator, Uniform};

/// Clusters up to this size are counted with one store.
const SHORT_CLUSTER: usize = 32;

/// One resample under a plan, with buffers that serve the next one too.
pub(crate) struct Draw<'a> {
    pub plan: &'a Plan,
    /// How often each unit was drawn. Empty for blocks.
    pub units: Vec<u8>,
    /// For two stages, the rows drawn in each copy of each cluster in turn.
    pub picks: Vec<u32>,
    /// For blocks, their rows. A row past the last one wraps around to the first.
    pub blocks: Vec<Range<usize>>,
    block_start: Uniform,
    rows: Vec<u8>,
}

impl<'a> Draw<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let (units, starts) = match plan.sampling {
            Sampling::Blocks(Blocks::Moving, length) => (0, plan.rows - length + 1),
            Sampling::Blocks(..) => (0, plan.rows),
            _ => (plan.units(), 1),
        };
        Self {
            plan,
            units: vec![0; units],
            picks: vec![],
            blocks: vec![],
            block_start: Uniform::new(starts),
            rows: vec![],
        }
    }

    #[inline]
    pub fn redraw(&mut self, generator: &mut Generator) {
        match self.plan.sampling {
            Sampling::Blocks(kind, length) => self.draw_blocks(kind, length, generator),
            Sampling::Independent | Sampling::Bootknife => self.draw_units(generator),
            Sampling::TwoStage => {
                self.draw_units(generator);
                self.draw_within(generator);
            }
        }
    }

    #[inline]
    fn draw_units(&mut self, generator: &mut Generator) {
        for stratum in &self.plan.strata {
            let counts = &mut self.units[stratum.units.clone()];
            match &stratum.aside {
                None => stratum.sampler.fill(generator, counts),
                Some(aside) => {
                    let (aside, last) = (aside.one(generator), counts.len() - 1);
                    stratum.sampler.fill(generator, &mut counts[..last]);
                    counts[last] = counts[aside];
                    counts[aside] = 0;
                }
            }
        }
    }

    fn draw_within(&mut self, generator: &mut Generator) {
        self.picks.clear();
        for (unit, &copies) in self.units.iter().enumerate() {
            let (rows, filled) = (self.plan.rows_of(unit), self.picks.len());
            self.picks.resize(filled + usize::from(copies) * rows.len(), 0);
            let picks = &mut self.picks[filled..];
            self.plan.within[unit].fill(generator, picks, |index| (rows.start + index) as u32);
        }
    }

    fn draw_blocks(&mut self, kind: Blocks, length: usize, generator: &mut Generator) {
        let mut left = self.plan.rows;
        if kind == Blocks::Stationary && length > 1 {
            self.blocks.clear();
            let per_log = 1.0 / stat_math::vector::ln(1.0 - 1.0 / length as f64);
            while left > 0 {
                let extra = stat_math::vector::ln(1.0 - generator.random::<f64>()) * per_log;
                let (start, taken) =
                    (self.block_start.one(generator), left.min(1 + extra as usize));
                self.blocks.push(start..start + taken);
                left -= taken;
            }
        } else {
            let count = left.div_ceil(length);
            self.blocks.resize(count, 0..0);
            self.block_start.fill(generator, &mut self.blocks, |start| start..start + length);
            self.blocks[count - 1].end -= count * length - left;
        }
    }

    /// How often each row was drawn.
    #[inline]
    pub fn count_rows(&mut self) -> &[u8] {
        let plan = self.plan;
        match plan.sampling {
            Sampling::Blocks(..) => {
                self.rows.clear();
                self.rows.resize(plan.rows + 1, 0);
                for run in runs(&self.blocks, plan.rows) {
                    self.rows[run.start] = self.rows[run.start].wrapping_add(1);
                    self.rows[run.end] = self.rows[run.end].wrapping_sub(1);
                }
                let mut open = 0_u8;
                for count in &mut self.rows {
                    open = open.wrapping_add(*count);
                    *count = open;
                }
            }
            Sampling::TwoStage => {
                self.rows.clear();
                self.rows.resize(plan.rows, 0);
                self.picks.iter().for_each(|&row| self.rows[row as usize] += 1);
            }
            _ if plan.is_clustered() => {
                self.rows.resize(plan.rows + SHORT_CLUSTER, 0);
                for (unit, &count) in self.units.iter().enumerate() {
                    // The next cluster overwrites what spills over.
                    match plan.rows_of(unit) {
                        rows if rows.len() > SHORT_CLUSTER => self.rows[rows].fill(count),
                        rows => self.rows[rows.start..][..SHORT_CLUSTER].fill(count),
                    }
                }
            }
            _ => return &self.units,
        }
        &self.rows[..plan.rows]
    }

    /// Draws anew, and sets `sample` to the drawn rows of `data`. Blocks keep their order.
    pub fn resample<T: Copy>(
        &mut self,
        generator: &mut Generator,
        data: &[T],
        sample: &mut Vec<T>,
    ) {
        let plan = self.plan;
        if !plan.is_clustered() && !matches!(plan.sampling, Sampling::Blocks(..)) {
            sample.resize(data.len(), data[0]);
            for stratum in &plan.strata {
                let (data, sample) =
                    (&data[stratum.units.clone()], &mut sample[stratum.units.clone()]);
                let cell = stratum.sampler.cell();
                match stratum.aside.map(|aside| aside.one(generator)) {
                    None => cell.fill(generator, sample, |row| data[row]),
                    Some(aside) => {
                        cell.fill(generator, sample, |row| data[row + usize::from(row >= aside)])
                    }
                }
            }
            return;
        }
        self.redraw(generator);
        sample.clear();
        match plan.sampling {
            Sampling::Blocks(..) => {
                runs(&self.blocks, plan.rows).for_each(|run| sample.extend_from_slice(&data[run]));
            }
            Sampling::TwoStage => sample.extend(self.picks.iter().map(|&row| data[row as usize])),
            _ => {
                for (unit, &copies) in self.units.iter().enumerate() {
                    (0..copies).for_each(|_| sample.extend_from_slice(&data[plan.rows_of(unit)]));
                }
            }
        }
    }
}

/// The blocks, with those that wrap around cut in two.
fn runs(blocks: &[Range<usize>], rows: usize) -> impl Iterator<Item = Range<usize>> {
    blocks.iter().flat_map(move |block| {
        let wrapped = (block.end > rows).then(|| 0..block.end - rows);
        iter::once(block.start..block.end.min(rows)).chain(wrapped)
    })
}
