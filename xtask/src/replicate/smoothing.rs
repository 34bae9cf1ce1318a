use std::f64::consts::TAU;

use amostra::smoothing::Cef;
use amostra::{Data, Options};
use anyhow::{Context, Result};
use smooth::{Bins, Convention, Degree, Kernel, Pairs, Rule, Sample};

use super::Checks;

pub fn check(checks: &mut Checks) -> Result<()> {
    mtcars_density(checks)?;
    mtcars_regression(checks)?;
    mcycle(checks)?;
    election(checks)
}

/// The largest distance between a density and its direct sum, as a share of the peak.
fn distance_from_direct_sum(x: &[f64], kernel: Kernel, h: f64) -> Result<f64> {
    let height = |z: f64| match kernel {
        Kernel::Epanechnikov => 0.75 * (1.0 - z * z / 5.0).max(0.0) / 5_f64.sqrt(),
        Kernel::Rectangular => f64::from(z * z < 3.0) / 12_f64.sqrt(),
        _ => (-z * z / 2.0).exp() / TAU.sqrt(),
    };
    let direct =
        |at: f64| x.iter().map(|x| height((x - at) / h)).sum::<f64>() / (x.len() as f64 * h);
    let density = Sample::new(x)?.density().kernel(kernel).bandwidth(h).estimate()?;
    let distances =
        density.x().iter().zip(density.values()).map(|(&at, value)| (value - direct(at)).abs());
    Ok(distances.fold(0.0, f64::max) / density.values().iter().copied().fold(0.0, f64::max))
}

fn mtcars_density(checks: &mut Checks) -> Result<()> {
    let mpg = Checks::numbers("mtcars.csv", "mpg")?;
    let sample = Sample::new(&mpg)?;
    let bins = sample.histogram(Bins::Sturges)?.bars().len();
    checks.near("mtcars mpg: Sturges bins", 6.0, bins as f64, 0.0);
    let like_r = sample.bandwidth_as(Rule::Sj, Convention::R)?;
    checks.near("mtcars mpg: bw.SJ as in R", 2.801_755, like_r, 5e-7);
    let sj = sample.bandwidth(Rule::Sj)?;
    checks.near("mtcars mpg: Sheather-Jones, converged", 2.804_839, sj, 5e-7);
    for h in [2.5, 3.0, 3.5] {
        let distance = distance_from_direct_sum(&mpg, Kernel::Gaussian, h)?;
        checks.near(
            &format!("mtcars mpg: density at h = {h}, less its direct sum"),
            0.0,
            distance,
            1e-10,
        );
    }
    for kernel in [Kernel::Gaussian, Kernel::Epanechnikov, Kernel::Rectangular] {
        let distance = distance_from_direct_sum(&mpg, kernel, sj)?;
        checks.near(
            &format!("mtcars mpg: {kernel} density, less its direct sum"),
            0.0,
            distance,
            1e-10,
        );
    }
    Ok(())
}

fn mtcars_regression(checks: &mut Checks) -> Result<()> {
    let (hp, mpg) = (Checks::numbers("mtcars.csv", "hp")?, Checks::numbers("mtcars.csv", "mpg")?);
    let silverman = Sample::new(&hp)?.bandwidth(Rule::Nrd0)?;
    checks.near("mtcars hp: Silverman's h", 28.041_04, silverman, 5e-6);

    let pairs = Pairs::new(&hp, &mpg)?;
    let local_mean = pairs.regression().degree(Degree::Constant);
    let ksmooth = local_mean.clone().convention(Convention::R);
    // From R 4.5.3: ksmooth(hp, mpg, "normal", h, x.points = 130)$y
    for (h, in_r) in
        [(10.0, 18.500000), (20.0, 19.131857), (50.0, 20.308855), (silverman, 19.830269)]
    {
        let fit = ksmooth.clone().bandwidth(h).at(&[130.0]).fit()?.fits()[0].context("no fit")?;
        checks.near(
            &format!("mtcars mpg ~ hp: ksmooth at hp = 130, h = {h:.0}"),
            in_r,
            fit.value(),
            5e-7,
        );
    }

    let whole_numbers: Vec<f64> = (9..=283).map(f64::from).collect();
    let published = ksmooth.candidates(&whole_numbers).fit()?;
    checks.near("mtcars mpg ~ hp: leave-one-out h as in R", 13.0, published.bandwidth(), 0.0);
    let error = published.cv_mse().context("no error")?;
    checks.near("mtcars mpg ~ hp: its error", 8.968_626, error, 5e-7);
    checks.near("mtcars mpg ~ hp: cars that it skips", 1.0, published.skipped() as f64, 0.0);

    let every_car = local_mean.fit()?;
    checks.near(
        "mtcars mpg ~ hp: leave-one-out sd, every car",
        4.387_093,
        every_car.bandwidth(),
        1e-5,
    );
    let rescaled = every_car.bandwidth() / 0.370_650_6;
    checks.near("mtcars mpg ~ hp: the same on ksmooth's scale", 11.836, rescaled, 5e-4);
    let error = every_car.cv_mse().context("no error")?;
    checks.near("mtcars mpg ~ hp: its error, every car", 8.683_911, error, 5e-7);
    Ok(())
}

fn mcycle(checks: &mut Checks) -> Result<()> {
    let (times, accel) =
        (Checks::numbers("mcycle.csv", "times")?, Checks::numbers("mcycle.csv", "accel")?);
    let bins = Sample::new(&times)?.histogram(Bins::Sturges)?.bars().len();
    checks.near("mcycle times: Sturges bins", 9.0, bins as f64, 0.0);
    for h in [6.0, 8.0, 10.0] {
        let distance = distance_from_direct_sum(&times, Kernel::Gaussian, h)?;
        checks.near(
            &format!("mcycle times: density at h = {h}, less its direct sum"),
            0.0,
            distance,
            1e-10,
        );
    }
    let pairs = Pairs::new(&times, &accel)?;
    // From R 4.5.3: ksmooth(times, accel, "normal", bw.nrd0(times), x.points = 20)$y
    let ksmooth = pairs.regression().degree(Degree::Constant).convention(Convention::R);
    let fit = ksmooth.bandwidth(Rule::Nrd0).at(&[20.0]).fit()?.fits()[0].context("no fit")?;
    checks.near("mcycle accel: ksmooth at 20 ms, Silverman's h", -99.493167, fit.value(), 5e-7);
    for (degree, published) in [(Degree::Constant, 0.913_829), (Degree::Linear, 1.475_794)] {
        let h = pairs.regression().degree(degree).fit()?.bandwidth();
        checks.near(
            &format!("mcycle accel: leave-one-out sd, degree {}", degree as u8),
            published,
            h,
            1e-5,
        );
    }
    Ok(())
}

fn election(checks: &mut Checks) -> Result<()> {
    let (quantities, source) =
        ("tse-sp-2020: conditional means by city", "GitHub mgaldino/book-regression");
    let Some(path) = checks.outside_file("tse-sp-2020.parquet", quantities, source) else {
        return Ok(());
    };
    let (x, y) = ("perc_validos_1t", "perc_validos_2t");
    let cef = Cef { width: Some(0.025), ..Cef::new(x, y) };
    let data = Data::open(&path)?;
    let by_city = cef.run(&data, &Options::by(&["NM_MUNICIPIO"]))?;
    let figure = |name| by_city.summary_number(name).context("no line");
    checks.near(
        "tse-sp-2020: intercept of the pooled line",
        0.269_735_1,
        figure("intercept")?,
        5e-8,
    );
    checks.near("tse-sp-2020: slope of the pooled line", 0.816_411_5, figure("slope")?, 5e-8);

    // Other functions of the bins: the line at each bin's middle, and each bin's median.
    let frame = data.read(&[x, y])?.complete(&[x, y])?;
    let (x, y) = (frame.numbers(x)?, frame.numbers(y)?);
    let means = smooth::Means::of(&y).in_bins(&x, Bins::Width(0.025))?;
    let line = means.line().context("no line")?;
    let mut squares = [0.0; 2];
    for cell in means.cells() {
        let inside = x.iter().zip(y.iter()).filter(|(x, _)| cell.low < **x && **x <= cell.high);
        let mut y: Vec<f64> = inside.map(|(_, &y)| y).collect();
        let guesses =
            [line.at((cell.low + cell.high) / 2.0), stat_math::order::quantile(&mut y, 0.5)];
        for (sum, guess) in squares.iter_mut().zip(guesses) {
            *sum += y.iter().map(|y| (y - guess).powi(2)).sum::<f64>();
        }
    }
    for (other, squares) in ["line", "medians"].into_iter().zip(squares) {
        let ratio = means.mse() / (squares / x.len() as f64);
        checks.within(
            &format!("tse-sp-2020: MSE of the bins' means over that of the {other}"),
            0.0..=1.0,
            ratio,
        );
    }
    Ok(())
}
