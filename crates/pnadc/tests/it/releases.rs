use pnadc::{Error, Groups, Periods};

/// Two periods, the later one first. The earlier has an area that the later lacks.
fn check(names: [&str; 2], people: [f64; 2]) -> Result<(), Error> {
    let (rows, names) = (Groups::of(&[0, 0, 1, 1]), [names[1].to_owned(), names[0].to_owned()]);
    let populations = [people[1], people[1], people[0], 5e6];
    Periods::new(&rows, &names).check_areas(&Groups::of(&[1, 1, 1, 2]), &populations)
}

#[test]
fn a_population_grows_slowly_within_one_release() {
    for (names, people) in [
        (["2023Q4", "2024Q1"], [211.0e6, 211.3e6]),
        (["2012Q1", "2024Q1"], [197.0e6, 212.0e6]),
        (["2018", "2019"], [207.9e6, 209.5e6]),
        (["2018Q1", "2018Q2"], [500e3, 506e3]),
    ] {
        assert!(check(names, people).is_ok(), "{names:?}");
    }
    for (names, people) in [
        (["2024Q4", "2025Q1"], [217.7e6, 212.3e6]),
        (["2024Q4", "2025Q1"], [212.0e6, 214.0e6]),
        (["2018", "2019"], [207.9e6, 207.0e6]),
        (["2024Q1", "2024Q2"], [900e3, 800e3]),
    ] {
        let error = check(names, people).unwrap_err().to_string();
        assert!(error.contains(&format!("{} in {}", people[0], names[0])), "{error}");
    }
}

#[test]
fn weights_and_ages_show_a_jump_only_in_the_whole_country() {
    let (rows, names) = (Groups::of(&[0, 1, 1]), ["2024Q1".to_owned(), "2024Q2".to_owned()]);
    let periods = Periods::new(&rows, &names);
    let classes = Groups::of(&[1, 1, 1]);
    assert!(periods.check_sex_and_age(&classes, &[217e6, 212e6, 212e6]).is_err());
    assert!(periods.check_sex_and_age(&classes, &[33e6, 33.4e6, 33.4e6]).is_ok());
    assert!(periods.check_weights(&[217e6, 200e6, 12e6]).is_err());
    assert!(periods.check_weights(&[212e6, 200e6, 12.2e6]).is_ok());
    assert!(periods.check_weights(&[100e6, 90e6, 12e6]).is_ok());
}
