//! `Groups` against the ordered maps of the standard library.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use stat_types::Groups;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn ascending_keys_group_like_any_others(mut keys in prop::collection::vec(0..9, 0..30)) {
        prop_assert_eq!(Groups::from_ascending_keys(&keys).is_some(), keys.is_sorted());
        keys.sort_unstable();
        prop_assert_eq!(Groups::from_ascending_keys(&keys), Some(Groups::from_keys(&keys).0));
    }

    #[test]
    fn crossing_equals_grouping_by_pairs(
        pairs in prop::collection::vec((0..200_u32, 0..90_u32), 0..300),
    ) {
        let (outer, _) = Groups::from_keys(pairs.iter().map(|pair| pair.0));
        let (inner, _) = Groups::from_keys(pairs.iter().map(|pair| pair.1));
        let (crossed, codes) = outer.cross(&inner).unwrap();
        let sorted: Vec<_> = pairs.iter().collect::<BTreeSet<_>>().into_iter().collect();

        prop_assert_eq!(crossed.count(), sorted.len());
        for (group, rows) in crossed.members().iter().enumerate() {
            prop_assert!(!rows.is_empty() && rows.is_sorted());
            for row in rows.iter().map(|&row| row as usize) {
                prop_assert_eq!(&pairs[row], sorted[group]);
                prop_assert_eq!(codes[group], (outer.codes()[row], inner.codes()[row]));
            }
        }
    }
}

#[test]
fn selecting_rows_drops_empty_groups_and_keeps_labels() {
    let chosen = Groups::of(&["a", "b", "c", "a"]).select(&[2, 3]);
    assert_eq!(chosen.codes(), [1, 0]);
    assert_eq!([chosen.label(0), chosen.label(1)], ["a", "c"]);
}

#[test]
fn a_code_out_of_range_is_located() {
    let error = Groups::from_codes(vec![0, 5], 2).unwrap_err();
    assert_eq!(error.to_string(), "row 2 has group code 5, but there are only 2 groups");
}
