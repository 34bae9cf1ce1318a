use smooth::{Bins, Error, Groups, Intervals, Means, Sample};

use crate::data::{Shape, assert_close, column, on_threads, reference, references};

fn counts(x: &[f64], bins: Bins) -> Vec<f64> {
    let histogram = Sample::new(x).unwrap().histogram(bins).unwrap();
    histogram.bars().iter().map(|bar| bar.count).collect()
}

#[test]
fn rules_give_as_many_bins_as_in_r() {
    let rules = references().filter_map(|row| Some((row, row.2.parse::<Bins>().ok()?)));
    let compared = rules.map(|((file, name, _, expected), bins)| {
        let x = column(file, name);
        let histogram = Sample::new(&x).unwrap().histogram(bins).unwrap();
        assert_eq!(histogram.bars().len() as f64, expected, "{name} {bins}");
        let area = histogram.bars().iter().map(|bar| bar.density * (bar.high - bar.low)).sum();
        assert_close(area, 1.0, 1e-12, name);
    });
    assert_eq!(compared.count(), 21);
}

#[test]
fn a_value_on_an_edge_falls_in_the_bin_below() {
    for offset in [-50_000, 0, 1_000_000_000_i64] {
        let x: Vec<f64> = (0..=100).map(|k| (offset + k) as f64 / 100.0).collect();
        assert_eq!(counts(&x, Bins::Width(0.01)), [1.0; 101]);
        assert_eq!(counts(&x, Bins::Count(10))[..2], [11.0, 10.0]);
        assert_eq!(counts(&x[1..], Bins::Width(0.1)), [10.0; 10]);
    }
}

#[test]
fn weights_are_summed() {
    let sample = Sample::weighted(&[1.0, 2.0, 3.0, 99.0], &[2.0, 3.0, 5.0, 0.0]).unwrap();
    let histogram = sample.histogram(Bins::Count(2)).unwrap();
    let bars: Vec<_> =
        histogram.bars().iter().map(|bar| (bar.high, bar.count, bar.density)).collect();
    assert_eq!(bars, [(2.0, 5.0, 0.5), (3.0, 5.0, 0.5)]);
}

#[test]
fn impossible_bins_are_refused() {
    let refusal = |x: &[f64], bins| Sample::new(x).unwrap().histogram(bins).unwrap_err();
    let outlier = Shape::Outlier.sample(100, 1);
    assert!(matches!(refusal(&outlier, Bins::FreedmanDiaconis), Error::TooManyBins { .. }));
    assert!(matches!(refusal(&[0.0, 1.0], Bins::Width(1e-9)), Error::TooManyBins { .. }));
    assert!(matches!(refusal(&[0.0, 1.0], Bins::Width(0.0)), Error::NotPositive { .. }));
    assert!(matches!(refusal(&[0.0, 1.0], Bins::Count(0)), Error::Count { .. }));
    assert!(matches!(refusal(&[4.0, 4.0], Bins::Sturges), Error::Constant { .. }));
    assert_eq!(counts(&[4.0, 4.0], Bins::Width(1.0)), [2.0]);
}

#[test]
fn means_by_category_match_r() {
    let [mpg, cyl, carb] = ["mpg", "cyl", "carb"].map(|name| column("mtcars", name));
    let cylinders = Groups::of(&cyl.iter().map(|&c| c as u8).collect::<Vec<_>>());
    let means = Means::of(&mpg).intervals(Intervals::Plain).in_categories(&cylinders).unwrap();
    for (cell, cyl) in means.cells().zip([4, 6, 8]) {
        assert_close(cell.mean.value(), reference(&format!("mean {cyl}")), 1e-12, cyl);
        let lower = cell.mean.interval().unwrap().lower();
        assert_close(lower, reference(&format!("lower {cyl}")), 1e-9, cyl);
    }
    assert_close(means.mse(), reference("mse"), 1e-12, "mse");
    assert_eq!(means.line(), None);
    let weighted = Means::of(&mpg).weights(&carb).in_categories(&cylinders).unwrap();
    let std_error = weighted.cells().last().unwrap().mean.std_error().unwrap();
    assert_close(std_error, reference("weighted se 8"), 1e-12, "weighted");
}

#[test]
fn the_pooled_line_is_that_of_least_squares_whatever_the_groups() {
    let [mpg, hp, carb, am] = ["mpg", "hp", "carb", "am"].map(|name| column("mtcars", name));
    let gearbox = Groups::of(&am.iter().map(|&a| a as u8).collect::<Vec<_>>());
    let means =
        Means::of(&mpg).weights(&carb).by(&gearbox).in_bins(&hp, Bins::Width(50.0)).unwrap();
    let line = means.line().unwrap();
    for (found, name) in
        [(line.intercept, "intercept"), (line.slope, "slope"), (line.mse, "line mse")]
    {
        assert_close(found, reference(name), 1e-12, name);
    }
    assert_eq!(means.cells().map(|cell| cell.n).sum::<usize>(), 32);
    assert!(means.cells().all(|cell| (cell.n == 1) == cell.mean.std_error().is_none()));
}

#[test]
fn standard_errors_follow_the_unit_of_y() {
    // 1, 2 and 6 have a variance of 7.
    for unit in [1e-300, 1e-200, 1.0, 1e140] {
        let y = [1.0, 2.0, 6.0].map(|y| y * unit);
        let means = Means::of(&y).in_bins(&[0.5; 3], Bins::Width(1.0)).unwrap();
        let std_error = means.cells().next().unwrap().mean.std_error().unwrap();
        assert_close(std_error, (7.0_f64 / 3.0).sqrt() * unit, 1e-14, unit);
    }
}

#[test]
fn equal_counts_keep_ties_together() {
    let sizes = |x: &[f64], bins| -> Vec<usize> {
        Means::of(x).in_bins(x, Bins::Quantiles(bins)).unwrap().cells().map(|cell| cell.n).collect()
    };
    assert_eq!(sizes(&Shape::LongTail.sample(700, 1), 7), [100; 7]);
    assert_eq!(sizes(&[0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 2.0, 3.0], 4), [5, 1, 2]);
    assert_eq!(sizes(&[5.0; 3], 2), [3]);
}

#[test]
fn threads_change_no_bit_of_the_means() {
    let (x, y) = (Shape::Bimodal.sample(400_000, 1), Shape::LongTail.sample(400_000, 2));
    let means = || Means::of(&y).in_bins(&x, Bins::Width(0.1)).unwrap();
    assert_eq!(on_threads(1, means), on_threads(3, means));
}
