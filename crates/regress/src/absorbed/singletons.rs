use stat_math::parallel;
use stat_types::{Groups, check_length};

use crate::Error;

/// The rows that are left when those alone in a level of some factor are removed, again and again
/// until none is; `None` if all stay. A level's own effect fits such a row exactly, so it says
/// nothing of the coefficients, and would only inflate the counts of rows and clusters.
///
/// # Errors
/// Factors of different lengths, or [`Error::OnlySingletons`].
pub fn without_singletons(factors: &[Groups]) -> Result<Option<Vec<u32>>, Error> {
    let rows = factors.first().map_or(0, Groups::len);
    for factor in factors {
        check_length("codes of an absorbed factor", rows, factor.len())?;
    }
    let tally = |factor: usize| {
        let mut levels = vec![Level::default(); factors[factor].count()];
        for (&code, row) in factors[factor].codes().iter().zip(0..) {
            let level = &mut levels[code as usize];
            *level = Level { size: level.size + 1, rows: level.rows ^ row };
        }
        levels
    };
    let mut tallies = parallel::map(factors.len(), rows, tally);
    let lone = tallies.iter().flatten().filter(|level| level.size == 1);
    let mut waiting: Vec<u32> = lone.map(|level| level.rows).collect();
    if waiting.is_empty() {
        return Ok(None);
    }
    let mut is_kept = vec![true; rows];
    while let Some(row) = waiting.pop() {
        if !std::mem::take(&mut is_kept[row as usize]) {
            continue;
        }
        for (factor, levels) in factors.iter().zip(&mut tallies) {
            let level = &mut levels[factor.codes()[row as usize] as usize];
            *level = Level { size: level.size - 1, rows: level.rows ^ row };
            if level.size == 1 {
                waiting.push(level.rows);
            }
        }
    }
    let kept: Vec<u32> = (0..rows as u32).filter(|&row| is_kept[row as usize]).collect();
    if kept.is_empty() { Err(Error::OnlySingletons) } else { Ok(Some(kept)) }
}

#[derive(Clone, Copy, Default)]
struct Level {
    size: u32,
    /// The exclusive or of its rows' numbers, which names the last one without a search.
    rows: u32,
}
