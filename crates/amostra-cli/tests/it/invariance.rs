//! What must not change an answer: the order of rows, the scale of weights, units and threads.
//! Each property runs through every command that it applies to, on seeded random tables.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::common::Folder;

const DESIGN: &str = "--weights w --strata h --cluster psu";

/// Commands without random draws, each with a field of its rows and the power of y's unit in it.
/// None depends on the scale of the weights.
const EXACT: [(&str, &str, i32); 17] = [
    ("survey mean s.csv -y y --by g DESIGN", "std_error", 1),
    ("survey mean s.csv -y y --between g=a,b DESIGN", "conf_high", 1),
    ("survey mean s.csv -y y --make-replicates jackknife DESIGN", "std_error", 1),
    ("survey ratio s.csv -y x -x y DESIGN", "std_error", -1),
    ("survey quantile s.csv -y y --probs 0.3,0.5 DESIGN", "conf_low", 1),
    ("survey gini s.csv -y y DESIGN", "conf_high", 0),
    ("survey table s.csv --rows g --cols h DESIGN", "std_error", 0),
    ("survey glm s.csv 'y ~ x + g' DESIGN", "std_error", 1),
    ("lm s.csv 'y ~ x * g' --weights w --cluster psu", "std_error", 1),
    ("lm s.csv 'y ~ x + g' --ridge 3", "estimate", 1),
    (
        "glm s.csv 'I(g = \"first\") ~ x' --derive \"first = 'a'\" --family binomial --weights w",
        "std_error",
        0,
    ),
    ("jackknife s.csv -y y --stat sd", "std_error", 1),
    ("bandwidth s.csv -x y", "bandwidth", 1),
    ("histogram s.csv -x y --weights w", "density", -1),
    ("density s.csv -x y --weights w --points 9", "density", -1),
    ("smooth s.csv -x x -y y --bandwidth 1.5 --points 9", "std_error", 1),
    ("cef s.csv -x x -y y --bins 4 --weights w", "std_error", 1),
];

const RANDOM: [&str; 9] = [
    "survey mean s.csv -y y --make-replicates bootstrap --reps 60 DESIGN",
    "survey draw s.csv --n 12 --strata h --method pps --size w",
    "boot s.csv -y y --stat median --by g --reps 999",
    "boot s.csv --formula 'y ~ x' --scheme wild --reps 999",
    "split s.csv --cluster psu",
    "cv s.csv 'y ~ x + g' --model tree --folds 4",
    "forest s.csv 'g ~ x + y' --trees 30 --importance permutation",
    "em fit s.csv --model gaussian-mixture -y x,y --components 2",
    "em study --model poisson-exponential --theta 2 --n 20 --reps 5000",
];

#[derive(Debug, Clone)]
struct Person {
    place: usize,
    weight: f64,
    x: f64,
    y: f64,
}

/// The same people twice, the second time shuffled.
fn people() -> impl Strategy<Value = (Vec<Person>, Vec<Person>)> {
    prop::collection::vec((1.0..9.0, 0.0..10.0, 1.0..20.0), 72..150).prop_flat_map(|draws| {
        let person = |(place, (weight, x, noise)): (usize, (f64, f64, f64))| Person {
            place,
            weight,
            x,
            y: x + noise,
        };
        let people: Vec<Person> = draws.into_iter().enumerate().map(person).collect();
        (Just(people.clone()), Just(people).prop_shuffle())
    })
}

fn folder_of(people: &[Person], weight_scale: f64, unit: f64) -> Folder {
    let line = |&Person { place, weight, x, y }: &Person| {
        let (stratum, psu, group) = (place % 3, place % 18, ["a", "b"][usize::from(place % 5 < 2)]);
        format!("{stratum},{psu},{group},{},{x},{:e}\n", weight * weight_scale, y * unit)
    };
    Folder::new()
        .with("s.csv", format!("h,psu,g,w,x,y\n{}", String::from_iter(people.iter().map(line))))
}

fn rows(folder: &Folder, command: &str) -> Vec<Value> {
    folder.json(&command.replace("DESIGN", DESIGN))["rows"].as_array().unwrap().clone()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn row_order_and_the_scale_of_weights_change_nothing_and_results_follow_the_unit(
        (people, shuffled) in people(),
        weight_scale in (-3.0..6.0).prop_map(|power| 10_f64.powf(power)),
        unit in (-9.0..12.0).prop_map(|power| 10_f64.powf(power)),
    ) {
        let (plain, changed) = (folder_of(&people, 1.0, 1.0), folder_of(&shuffled, weight_scale, unit));
        for (command, field, power) in EXACT {
            let (before, after) = (rows(&plain, command), rows(&changed, command));
            prop_assert!(!before.is_empty() && before.len() == after.len(), "{}", command);
            for (before, after) in before.iter().zip(&after) {
                let expected = before[field].as_f64().expect(command) * unit.powi(power);
                let found = after[field].as_f64().expect(command);
                // Bandwidths and logits come from searches that stop at about this precision.
                prop_assert!((found - expected).abs() <= 1e-5 * expected.abs(), "{command}: {found}, not {expected}");
            }
        }
    }

    #[test]
    fn threads_change_no_bit((people, _) in people(), seed: u64, threads in 2..9) {
        let folder = folder_of(&people, 1.0, 1.0);
        for command in RANDOM {
            let on = |threads: i32| rows(&folder, &format!("{command} --seed {seed} --threads {threads}"));
            prop_assert_eq!(on(1), on(threads), "{}", command);
        }
    }
}
