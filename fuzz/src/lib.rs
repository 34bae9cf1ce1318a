//! Fuzz targets. Each hands any bytes to a parser and uses what comes out. It must neither panic,
//! hang nor take memory out of proportion.
//!
//! `fuzz/run` drives one with libFuzzer. `cargo test` runs each on its seeds and on seeded damage
//! to them. A finding is kept by copying it to `fuzz/inputs/TARGET/`.

mod files;
mod notation;
mod packing;
mod seeds;

/// A parser, with where its sound inputs come from.
pub struct Target {
    /// What `fuzz/run` and the folder in `fuzz/inputs` call it.
    pub name: &'static str,
    /// Says whether the input was accepted.
    pub run: fn(&[u8]) -> bool,
    /// Seeds that the repository holds elsewhere.
    borrowed: fn() -> Vec<Vec<u8>>,
}

impl Target {
    const fn new(
        name: &'static str,
        run: fn(&[u8]) -> bool,
        borrowed: fn() -> Vec<Vec<u8>>,
    ) -> Self {
        Self { name, run, borrowed }
    }

    /// The inputs to start from: sound ones, and earlier findings.
    pub fn seeds(&self) -> Vec<Vec<u8>> {
        [(self.borrowed)(), seeds::own(self.name)].concat()
    }
}

/// Every target.
pub static TARGETS: &[Target] = &[
    Target::new("delimited", files::delimited, Vec::new),
    Target::new("values", notation::values, Vec::new),
    Target::new("layout", files::fixed_width, Vec::new),
    Target::new("stata", files::table, || seeds::samples(&["dta"])),
    Target::new("spss", files::table, || seeds::samples(&["sav", "zsav"])),
    Target::new("sas", files::table, || vec![seeds::sas_data_set()]),
    Target::new("catalog", files::catalog, Vec::new),
    Target::new("transport", files::table, || seeds::samples(&["xpt"])),
    Target::new("arrow", files::table, || seeds::samples(&["arrow", "arrows"])),
    Target::new("parquet", files::table, || seeds::samples(&["parquet"])),
    Target::new("xls", files::table, || seeds::samples(&["xls"])),
    Target::new("sheet", |xml| files::table(&packing::xlsx(xml)), Vec::new),
    Target::new("open_document", |xml| files::table(&packing::ods(xml)), Vec::new),
    Target::new("packed", files::table, seeds::packed),
    Target::new("documents", files::documents, seeds::documents),
    Target::new("expression", notation::expression, Vec::new),
    Target::new("statistic", notation::statistic, Vec::new),
    Target::new("formula", notation::formula, Vec::new),
    Target::new("model", files::model, seeds::models),
    Target::new("command", notation::command, seeds::commands),
];

#[cfg(test)]
mod tests {
    use std::panic::catch_unwind;

    use rand::{Rng, RngExt};

    use super::TARGETS;

    const ROUNDS: usize = 200;

    fn damage(seed: &[u8], random: &mut impl Rng) -> Vec<u8> {
        let mut bytes = seed.to_vec();
        for _ in 0..random.random_range(1..4) {
            // Most bytes of a binary file are filler, so damage falls beside those that are not.
            let used: Vec<usize> = (0..bytes.len()).filter(|&at| bytes[at] != 0).collect();
            if used.is_empty() {
                break;
            }
            let [at, other] = [0, 1].map(|_| {
                (used[random.random_range(0..used.len())] + random.random_range(0..3)) % bytes.len()
            });
            let piece =
                bytes[other..].iter().take(random.random_range(1..9)).copied().collect::<Vec<_>>();
            match random.random_range(0..7) {
                0 => drop(bytes.remove(at)),
                1 => drop(bytes.splice(at..at, piece)),
                2 => bytes[at] = bytes[other],
                3 => bytes[at] = [0, 127, 255][random.random_range(0..3)],
                4 => bytes[at] = random.random(),
                _ => bytes[at] ^= 1 << random.random_range(0..4),
            }
        }
        bytes
    }

    #[test]
    fn every_target_accepts_a_seed_and_survives_damage() {
        for (number, target) in (0..).zip(TARGETS) {
            let run = |input: &[u8]| {
                catch_unwind(|| (target.run)(input))
                    .unwrap_or_else(|_| panic!("{} fails on {}", target.name, input.escape_ascii()))
            };
            let mut seeds = target.seeds();
            seeds.retain(|seed| run(seed));
            assert!(!seeds.is_empty(), "{} accepts none of its seeds", target.name);
            let mut random = stat_math::random::stream(1.into(), number);
            let damaged = seeds.iter().cycle().take(ROUNDS).map(|seed| damage(seed, &mut random));
            let accepted = damaged.filter(|input| run(input)).count();
            assert!((1..ROUNDS).contains(&accepted), "{} accepts {accepted}", target.name);
        }
    }
}
