//! Values from R 4.5.3 with boot 1.3-32, bootstrap 2019.6 and np 0.60-20.

use resample::{Blocks, Bootstrap, Intervals, Jackknife, Method, Statistic, block_length};

use crate::common::{assert_near, by_definition, column, covariance, groups, mean};

/// Of mtcars' `mpg`, with `hp` as the second column: the value; `jackknife`'s standard error and
/// bias, and the acceleration from its values; the standard error and acceleration without each
/// level of `carb`.
#[rustfmt::skip]
const MTCARS: [(&str, [f64; 6]); 9] = [
    ("mean", [20.090625, 1.065423959373, 0.0, 0.01886914044996, 2.460841939744, -0.02709857935812]),
    ("var", [36.32410282258, 9.043288928929, 0.0, 0.05220356004654, 8.163458518615, 0.09222142953072]),
    ("sd", [6.026948052089, 0.7662700499155, -0.0487183851783, 0.05354183286931, 0.7151566552528, 0.09497326345651]),
    ("geomean", [19.25006404155, 1.013477359802, 0.02667244501635, -0.001350898140913, 2.4745319734, -0.04225701129546]),
    ("trimmed:0.1", [19.69615384615, 1.156379722453, -0.6170192307692, 0.02140631828136, 2.505057301721, -0.01743908666598]),
    ("cor", [-0.7761683718266, 0.0550936324776, -0.0131315719135, 0.05969937418307, 0.06000200148712, 0.02055787956835]),
    ("spearman", [-0.89466464575, 0.03516305996567, 0.01444426222536, 0.05284265515842, 0.04673615192318, -0.02642156041256]),
    ("ratio", [0.1369620792501, 0.01766069190862, 0.001413327230534, -0.005514837814875, 0.04233536058082, -0.02690111569246]),
    ("quantile:0.8", [24.08, 3.682729965664, -0.93, 0.04008918628686, 4.318152897298, -0.0006450308388483]),
];

#[test]
fn jackknife_and_acceleration() {
    let (x, y) = (column("mtcars", "mpg"), column("mtcars", "hp"));
    let rows: Vec<(f64, f64)> = x.iter().copied().zip(y.iter().copied()).collect();
    let clusters = groups(&column("mtcars", "carb"));
    for (name, [value, std_error, bias, acceleration, cluster_error, cluster_acceleration]) in
        MTCARS
    {
        let statistic: Statistic = name.parse().unwrap();
        let columns = &[&x[..], &y[..]][..statistic.columns()];
        let near = |found, expected| assert_near(found, expected, 1e-10, name);
        let bootstrap = Bootstrap::new(99).seed(1);
        let by_row = bootstrap.run_columns(columns, statistic).unwrap();
        near(by_row.value(), value);
        near(by_row.acceleration(), acceleration);
        near(
            bootstrap.clusters(&clusters).run_columns(columns, statistic).unwrap().acceleration(),
            cluster_acceleration,
        );

        let (jackknife, clustered) = (Jackknife::new(), Jackknife::new().clusters(&clusters));
        let closure = |sample: &mut [(f64, f64)]| by_definition(statistic, sample);
        let mut results =
            vec![(jackknife.run_with(&rows, closure), clustered.run_with(&rows, closure))];
        if name != "quantile:0.8" {
            results.push((
                jackknife.run_columns(columns, statistic),
                clustered.run_columns(columns, statistic),
            ));
        }
        for (by_row, by_cluster) in results {
            near(by_row.as_ref().unwrap().std_error(), std_error);
            near(by_row.unwrap().bias(), bias);
            near(by_cluster.unwrap().std_error(), cluster_error);
        }
    }
}

#[test]
fn the_influence_on_a_mean_is_the_distance_from_it() {
    let x = column("faithful", "waiting");
    let influence = Jackknife::new().run(&x, Statistic::Mean).unwrap().influence();
    influence
        .iter()
        .zip(&x)
        .for_each(|(&own, value)| assert_near(own, value - mean(&x), 1e-10, value));
}

/// `boot.ci` of the mean from 400,000 resamples, whose own error is about 0.02.
#[test]
fn five_intervals_of_a_mean() {
    let expected =
        [[11.835, 25.766], [12.064, 25.932], [11.676, 25.544], [12.376, 26.332], [11.938, 27.149]];
    let gain = column("chicks", "gain");
    let bootstrap = Bootstrap::new(99_999).seed(1).methods(Method::ALL);
    let with_error = |x: &mut [f64]| (mean(x), (covariance(x, x) / 25.0).sqrt());
    for boot in
        [bootstrap.run(&gain, Statistic::Mean), bootstrap.run_studentised(&gain, with_error)]
    {
        for (method, [lower, upper]) in Method::ALL.into_iter().zip(expected) {
            let interval = boot.as_ref().unwrap().interval(method, 0.95).unwrap();
            assert_near(interval.lower(), lower, 0.15, method);
            assert_near(interval.upper(), upper, 0.15, method);
        }
    }
}

#[test]
fn monte_carlo_errors_are_the_spread_of_the_limits_over_seeds() {
    let x = column("mtcars", "hp");
    let run = |seed: u64| Bootstrap::new(1_999).seed(seed).run(&x, Statistic::Mean).unwrap();
    let runs: Vec<_> = (0..150).map(run).collect();
    for method in Method::ALL {
        let limits = runs.iter().map(|boot| boot.limits(method, 0.9).unwrap());
        let (upper, errors): (Vec<f64>, Vec<f64>) =
            limits.map(|own| (own.interval.upper(), own.upper_error)).unzip();
        // A standard deviation of 150 values is itself uncertain by 6%.
        assert_near(mean(&errors) / covariance(&upper, &upper).sqrt(), 1.0, 0.2, method);
    }
}

/// `b.star`, rounded up.
#[test]
fn automatic_block_lengths() {
    for (file, name, stationary, circular) in [
        ("faithful", "waiting", 16, 18),
        ("faithful", "eruptions", 8, 9),
        ("mcycle", "accel", 17, 20),
        ("mtcars", "mpg", 11, 11),
    ] {
        let series = column(file, name);
        let found =
            [Blocks::Stationary, Blocks::Circular].map(|kind| block_length(&series, kind).unwrap());
        assert_eq!(found, [stationary, circular], "{name}");
        let boot =
            Bootstrap::new(99).blocks(Blocks::Circular).run(&series, Statistic::Mean).unwrap();
        assert_eq!(boot.block_length(), Some(circular));
    }
}

/// `tsboot` of the mean with `l = 9`, from 40,000 resamples.
#[test]
fn block_standard_errors() {
    let series = column("mcycle", "accel");
    for (kind, expected) in
        [(Blocks::Circular, 11.054), (Blocks::Moving, 11.236), (Blocks::Stationary, 13.415)]
    {
        let boot = Bootstrap::new(40_000)
            .seed(1)
            .blocks(kind)
            .block_length(9)
            .run(&series, Statistic::Mean);
        assert_near(boot.unwrap().std_error(), expected, 0.015 * expected, kind);
    }
}

#[test]
fn a_vector_statistic_shares_its_resamples() {
    let x = column("chicks", "gain");
    let both = Bootstrap::new(999)
        .run_vector(&x, |sample| vec![mean(sample), -2.0 * mean(sample)])
        .unwrap();
    assert!(both[0].defined().zip(both[1].defined()).all(|(first, second)| second == -2.0 * first));
    assert_near(both[0].acceleration(), -both[1].acceleration(), 1e-12, "acceleration");
}

#[test]
fn grouped_acceleration_of_a_closure_is_close_to_the_exact_one() {
    let x: Vec<f64> = (1..=1_000).map(|rank| (f64::from(rank) / 1_000.0).powi(-1)).collect();
    let bootstrap = Bootstrap::new(99).seed(1);
    let exact = bootstrap.run(&x, Statistic::Mean).unwrap().acceleration();
    assert!(exact > 0.08);
    assert_near(
        bootstrap.run_with(&x, |x| mean(x)).unwrap().acceleration(),
        exact,
        0.015,
        "grouped",
    );
}

/// From the documented formulas, in R.
#[test]
fn jackknife_intervals_keep_to_their_scale_and_allow_for_skewness() {
    let (mpg, hp) = (column("mtcars", "mpg"), column("mtcars", "hp"));
    for (result, expected) in [
        (Jackknife::new().run(&mpg, Statistic::Mean), [17.917679, 22.4717588]),
        (
            Jackknife::new().intervals(Intervals::Plain).run(&mpg, Statistic::Mean),
            [17.917679, 22.263571],
        ),
        (
            Jackknife::new().intervals(Intervals::Normal).run(&mpg, Statistic::Mean),
            [18.002428, 22.178822],
        ),
        (Jackknife::new().run(&hp, Statistic::Variance), [2721.4588, 11631.2007]),
        (
            Jackknife::new().run_paired(&hp, &mpg, Statistic::Correlation),
            [-0.86956277, -0.585520941],
        ),
    ] {
        let interval = result.unwrap().estimate().interval().unwrap();
        assert_near(interval.lower() / expected[0], 1.0, 1e-6, expected);
        assert_near(interval.upper() / expected[1], 1.0, 1e-6, expected);
    }
}

/// The same formula on the influence values, whose standard error is the closed-form one.
#[test]
fn the_t_interval_of_a_skewed_variance_reaches_its_floor() {
    let upper = |seed| {
        let boot = Bootstrap::new(999).seed(seed).run(&column("mtcars", "hp"), Statistic::Variance);
        boot.unwrap().limits(Method::T, 0.95).unwrap().interval.upper()
    };
    // The resamples' own limit lies beyond the floor for some seeds, and short of it for others.
    let least = (1..=8).map(upper).fold(f64::INFINITY, f64::min);
    assert_near(least / 11220.30464, 1.0, 1e-6, "upper limit");
}
