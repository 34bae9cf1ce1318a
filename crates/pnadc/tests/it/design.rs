use pnadc::Coverage::{Excess, Part, Whole};
use pnadc::{Coverage, Design, Edition, Error, Groups, Pools, Quarter};

const RAKED: &str = "Estrato UPA V1008 V1014 V1027 V1028 V1029 V1033 posest posest_sxi";

fn design(columns: &str, by_area: Coverage, by_age: Coverage) -> Result<Design, Error> {
    let columns: Vec<&str> = columns.split(' ').collect();
    let coverage = |[key, _]: [&str; 2]| Ok(if key == "posest" { by_area } else { by_age });
    Design::linearised(Edition::of(&columns)?, &columns, coverage)
}

#[test]
fn the_design_follows_the_columns_and_the_coverage() {
    let annual = "Estrato UPA V1008 V1014 V1031 V1032 V1030 V1034 posest posest_sxi";
    for (columns, by_area, by_age, expected) in [
        (RAKED, Whole, Whole, Design::Raked),
        (&RAKED.to_lowercase(), Whole, Whole, Design::Raked),
        (annual, Whole, Whole, Design::Raked),
        (RAKED, Whole, Part, Design::PostStratified),
        (&RAKED.replace("V1008", "x"), Whole, Whole, Design::PostStratified),
        ("Estrato UPA V1027 V1028 V1029 posest", Whole, Whole, Design::PostStratified),
        (RAKED, Part, Part, Design::Extract),
        ("Estrato UPA V1028", Whole, Whole, Design::Uncalibrated),
    ] {
        assert_eq!(design(columns, by_area, by_age).unwrap(), expected, "{columns}");
    }
    assert!(matches!(
        design("UPA V1028", Whole, Whole),
        Err(Error::NoDesign { column: "Estrato" })
    ));
    assert!(matches!(design("Estrato UPA V1027", Whole, Whole), Err(Error::NoWeight)));
    assert!(matches!(design(RAKED, Excess, Whole), Err(Error::CountedTwice { .. })));
    assert!(matches!(design("V1028 V1032", Whole, Whole), Err(Error::MixedEditions)));
}

#[test]
fn replicates_count_only_if_all_are_there() {
    let columns: Vec<String> = (1..=200).map(|index| format!("V1032{index:03}")).collect();
    assert!(Edition::Annual.has_replicates(&columns));
    assert!(!Edition::Annual.has_replicates(&columns[1..]));
    assert!(!Edition::Quarterly.has_replicates(&columns));
}

#[test]
fn one_short_post_stratum_makes_an_extract() {
    let areas = Groups::of(&[1, 1, 2]);
    let coverage = |weights: [f64; 3]| Coverage::of(&areas, &weights, &[10.0, 10.0, 7.0]);
    assert_eq!(coverage([4.0, 6.000_000_01, 7.0]), Whole);
    assert_eq!(coverage([4.0, 6.0, 6.99]), Part);
    assert_eq!(coverage([10.0, 10.0, 6.0]), Excess);
    assert_eq!(Coverage::of(&areas, &[4.0, 6.0, 7.0], &[10.0, 10.0, f64::NAN]), Part);
}

#[test]
fn periods_are_pooled_through_the_domains_that_they_share() {
    let periods = Groups::of(&[1, 2, 2, 3, 4]);
    let sizes = |domains: [u8; 5], wanted: [bool; 4]| {
        let pools = Pools::new(&periods, &Groups::of(&domains), &wanted);
        [0, 1, 2, 3].map(|period| pools.size(period))
    };
    assert_eq!(sizes([0, 0, 1, 1, 2], [true; 4]), [3, 3, 3, 1]);
    assert_eq!(sizes([0; 5], [true, false, true, false]), [2, 1, 2, 1]);
}

#[test]
fn quarters_are_read_as_people_write_them() {
    for text in ["2020Q2", "2020t2", "2020-Q2", "2020.2", " 2020/02"] {
        assert_eq!(text.parse::<Quarter>().unwrap(), Quarter::new(2020, 2).unwrap());
    }
    for text in ["2020", "2020Q5", "20Q2", "2T2020", ""] {
        assert!(text.parse::<Quarter>().is_err(), "{text}");
    }
}

#[test]
fn selected_residents_have_weights_of_their_own() {
    let weight =
        |columns: &[&str]| Ok::<_, Error>(Edition::of_selected(columns)?.variables().weight);
    assert_eq!(weight(&["V1028", "V1036", "V1040"]).unwrap(), "V1036");
    assert_eq!(weight(&["V1032", "V1036", "V1040"]).unwrap(), "V1040");
    assert_eq!(weight(&["V1028", "v1040"]).unwrap(), "V1040");
    assert!(matches!(weight(&["V1028"]), Err(Error::NoSelectedWeight)));
}

#[test]
fn raked_weights_are_compared_with_the_official_ones() {
    assert_eq!(pnadc::raking_gap(&[100.000_01, 50.0], &[100.0, 50.0]), None);
    assert_eq!(pnadc::raking_gap(&[101.0, 25.0], &[100.0, 50.0]), Some(0.5));
}
