//! The published worked examples, computed through the public API and compared.
//!
//! To add one, call [`Checks::near`] in the file of its topic.

mod checks;
mod em;
mod learning;
mod pnadc;
mod regression;
mod resampling;
mod sampling;
mod smoothing;
mod survey;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use checks::Checks;

const TOPICS: [fn(&mut Checks) -> Result<()>; 8] = [
    smoothing::check,
    resampling::check,
    regression::check,
    sampling::check,
    learning::check,
    survey::check,
    pnadc::check,
    em::check,
];

fn compute(data: Option<PathBuf>) -> Result<Checks> {
    let mut checks = Checks::new(data);
    TOPICS.iter().try_for_each(|check| check(&mut checks))?;
    Ok(checks)
}

pub fn run(data: Option<PathBuf>) -> Result<()> {
    if let Some(folder) = &data {
        ensure!(folder.is_dir(), "there is no folder {}", folder.display());
    }
    let checks = compute(data)?;
    print!("{checks}");
    ensure!(checks.all_agree(), "some values differ from the published ones");
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_examples_on_fixtures_agree_with_their_sources() {
        let checks = super::compute(None).unwrap();
        assert!(checks.all_agree(), "{checks}");
        // The last digits of a flat minimum may differ between machines.
        insta::assert_snapshot!("table", format!("{checks:.5}"));
    }
}
