//! The income tutorial's own quarter, 2020 Q2.
//!
//! These rows are untried: the project has never had the file. IBGE has also revised its weights
//! since the figures were published, so only a copy downloaded in 2020 can agree with them.

use amostra::io::ReadOptions;
use amostra::pnadc::Pnadc;
use amostra::survey::{DesignSpec, Estimand, Statistic, Survey};
use amostra::{Data, Options};
use anyhow::Result;

use super::Checks;

pub fn check(checks: &mut Checks) -> Result<()> {
    let quantities = "PNAD Contínua 2020 Q2, income and schooling by race (untried)";
    let source = "IBGE's quarterly microdata as first published, with its input*.txt beside it";
    let Some(file) = checks.outside_file("PNADC_022020.txt", quantities, source) else {
        return Ok(());
    };
    // The layout beside it, and no other that a subfolder may hold.
    let layouts = file.parent().map(std::fs::read_dir).transpose()?.into_iter().flatten().flatten();
    let layout = layouts.map(|entry| entry.path()).find(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.starts_with("input") && name.ends_with(".txt")
    });
    anyhow::ensure!(layout.is_some(), "{} needs its layout, input*.txt, beside it", file.display());
    let mut options = ReadOptions::default();
    options.layout = layout;
    let open = || Pnadc::default().open(std::slice::from_ref(&file), &options);

    for (race, code, income, years) in [("white", 1, 2971.044, 9.84), ("black", 2, 1718.876, 8.79)]
    {
        let data =
            open()?.derive("years = cast(VD3005 as int)")?.filter(&format!("V2010 = {code}"))?;
        let means = estimate(&data, Statistic::Mean { y: vec!["VD4020".into(), "years".into()] })?;
        checks.near(&format!("2020 Q2: mean income, {race}"), income, means[0], 5e-4);
        checks.near(&format!("2020 Q2: mean years of study, {race}"), years, means[1], 5e-3);
    }
    let capital = estimate(&open()?.filter("posest = 121")?, Statistic::Total { y: Vec::new() })?;
    checks.near("2020 Q2: population of Acre's capital", 412_726.0, capital[0], 0.5);
    Ok(())
}

fn estimate(data: &Data, statistic: impl Estimand) -> Result<Vec<f64>> {
    let report = Survey::new(DesignSpec::pnadc(), statistic).run(data, &Options::default())?;
    Ok(report.numbers("estimate")?.to_vec())
}
