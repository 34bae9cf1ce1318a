//! Finite populations, and their true values by the plain definitions.

use anyhow::Result;
use rand::RngExt;
use stat_math::{order, random, vector};
use stat_types::Groups;

use crate::coverage::populations::{clustered, heaped, normal, skewed};

/// The variables that are measured, in a population or in a sample of it.
pub struct Variables {
    pub y: Vec<f64>,
    /// The denominator of the ratio, and the predictor of the regression.
    pub x: Vec<f64>,
    /// Two yes-or-no variables, one of which few have.
    pub common: Vec<f64>,
    pub rare: Vec<f64>,
    /// Two domains that cut across the strata and clusters.
    pub domain: Groups,
    /// Classes whose counts are known.
    pub class: Groups,
    /// Three groups that are alike within PSUs, and independent of `common` in the population.
    pub unrelated: Groups,
}

impl Variables {
    pub fn select(&self, rows: &[u32]) -> Result<Self> {
        let numbers = |all: &[f64]| rows.iter().map(|&row| all[row as usize]).collect();
        // Unlike `Groups::select`, this keeps the codes of a sample that misses a group.
        let groups = |all: &Groups| {
            Groups::from_codes(
                rows.iter().map(|&row| all.codes()[row as usize]).collect(),
                all.count(),
            )
        };
        Ok(Self {
            y: numbers(&self.y),
            x: numbers(&self.x),
            common: numbers(&self.common),
            rare: numbers(&self.rare),
            domain: groups(&self.domain)?,
            class: groups(&self.class)?,
            unrelated: groups(&self.unrelated)?,
        })
    }
}

pub struct Population {
    pub variables: Variables,
    pub strata: Groups,
    pub psus: Groups,
    pub sizes: Vec<f64>,
}

impl Population {
    /// California's 6,194 schools: their score on the one before, by type and district.
    pub fn schools() -> Result<Self> {
        let data = amostra::Data::open(crate::root().join("fixtures/apipop.csv"))?;
        let derived = [
            "won = awards = 'Yes'",
            "mobile = coalesce(mobility, 0) > 35",
            "met = sch_wide = 'No'",
            "band = floor(meals / 26)",
        ];
        let data = derived.iter().try_fold(data, |data, definition| data.derive(definition))?;
        let frame = data.read(&data.names())?;
        let numbers = |name| frame.numbers(name).map(|numbers| numbers.to_vec());
        let (strata, psus) = (frame.identifiers("stype")?, frame.identifiers("dnum")?);
        let variables = Variables {
            unrelated: unrelated_to(&numbers("won")?, &psus),
            y: numbers("api00")?,
            x: numbers("api99")?,
            common: numbers("won")?,
            rare: numbers("mobile")?,
            domain: frame.identifiers("met")?,
            class: frame.identifiers("band")?,
        };
        Ok(Self { variables, strata, psus, sizes: numbers("api_stu")? })
    }

    /// About 120,000 households in 30 strata of 40 PSUs. Log income has a standard deviation of
    /// `sigma`; a sixth of its variance lies between PSUs, and neighbouring PSUs are alike.
    pub fn households(sigma: f64) -> Self {
        let rng = &mut random::fast_stream(1.into(), 0);
        let psu_sizes: Vec<usize> = (0..1_200).map(|_| rng.random_range(40..=160)).collect();
        let (own, psus) = clustered(&psu_sizes, 0.1, rng);
        let place = crate::coverage::populations::autocorrelated(psu_sizes.len(), 0.9, rng);
        let class: Vec<u32> = psus.iter().map(|_| rng.random_range(0..4)).collect();
        let domain: Vec<bool> = psus.iter().map(|_| rng.random_bool(0.3)).collect();
        let z: Vec<f64> = (0..psus.len())
            .map(|row| {
                let known =
                    0.25 * (f64::from(class[row]) - 1.5) - 0.2 * (f64::from(domain[row]) - 0.3);
                0.91 * own[row] + 0.29 * place[psus[row] as usize] + known
            })
            .collect();
        let mut like =
            |slope: f64| -> Vec<f64> { z.iter().map(|z| slope * z + normal(rng)).collect() };
        let above =
            |values: Vec<f64>, cut: f64| values.iter().map(|&v| f64::from(v > cut)).collect();
        let (x, common): (_, Vec<f64>) = (like(0.4), above(like(1.0), 0.5));
        let variables = Variables {
            unrelated: unrelated_to(&common, &Groups::of(&psus)),
            y: z.iter().map(|&z| skewed(z, sigma)).collect(),
            x: x.iter().map(|v| (3.0 + v).round().max(1.0)).collect(),
            common,
            rare: above(like(-1.0), 2.5),
            domain: Groups::of(&domain),
            class: Groups::of(&class),
        };
        let strata = Groups::from_keys(psus.iter().map(|psu| psu / 40)).0;
        Self { sizes: variables.x.clone(), variables, strata, psus: Groups::of(&psus) }
    }

    /// The same with incomes as people report them.
    pub fn heaped(mut self) -> Self {
        self.variables.y.iter_mut().for_each(|income| *income = heaped(*income));
        self
    }
}

/// The thirds of a clustered variable, taken among those who say yes and among the others.
fn unrelated_to(answers: &[f64], psus: &Groups) -> Groups {
    let rng = &mut random::fast_stream(2.into(), 0);
    let shared: Vec<f64> = (0..psus.count()).map(|_| 0.5 * normal(rng)).collect();
    let values: Vec<f64> =
        psus.codes().iter().map(|&psu| shared[psu as usize] + normal(rng)).collect();
    let yes = vector::sum(answers) as usize;
    let (counts, mut ranks) = ([answers.len() - yes, yes], [0, 0]);
    let mut thirds = vec![0; values.len()];
    for row in order::ascending_rows(&values) {
        let side = answers[row as usize] as usize;
        thirds[row as usize] = 3 * ranks[side] / counts[side];
        ranks[side] += 1;
    }
    Groups::of(&thirds)
}

/// What the estimators aim at.
pub struct Truth {
    pub total: f64,
    /// The number that have the common trait.
    pub count: f64,
    pub mean: f64,
    pub ratio: f64,
    pub common: f64,
    pub rare: f64,
    pub domain_means: [f64; 2],
    pub median: f64,
    pub ninth_decile: f64,
    pub gini: f64,
    /// The poverty line: the first quartile.
    pub line: f64,
    /// The poverty gap, and its severity.
    pub poverty: [f64; 2],
    pub slope: f64,
    /// The share that is both in the second domain and above the median.
    pub cell: f64,
    /// The log odds ratio of being above the median between the domains: a logit's coefficient.
    pub log_odds_ratio: f64,
}

impl Truth {
    pub fn of(Variables { y, x, common, rare, domain, .. }: &Variables) -> Self {
        let (sorted, n) = (order::sorted(y), y.len() as f64);
        let quantile = |p: f64| sorted[(p * n).ceil() as usize - 1];
        let (total, line, x_mean) = (vector::sum(y), quantile(0.25), vector::mean(x));
        let ranked: f64 =
            sorted.iter().zip(1..).map(|(y, rank)| (2.0 * f64::from(rank) - n - 1.0) * y).sum();
        let products: f64 = x.iter().zip(y).map(|(x, y)| (x - x_mean) * y).sum();
        let members = domain.members();
        let mean_of =
            |rows: &[u32]| rows.iter().map(|&row| y[row as usize]).sum::<f64>() / rows.len() as f64;
        let median = quantile(0.5);
        let yes_in =
            |code| members.of(code).iter().filter(|&&row| y[row as usize] > median).count() as f64;
        let odds_in = |code| yes_in(code) / (members.of(code).len() as f64 - yes_in(code));
        Self {
            total,
            count: vector::sum(common),
            mean: total / n,
            ratio: total / vector::sum(x),
            common: vector::mean(common),
            rare: vector::mean(rare),
            domain_means: [0, 1].map(|code| mean_of(members.of(code))),
            median,
            ninth_decile: quantile(0.9),
            gini: ranked / (n * total),
            line,
            poverty: [1, 2].map(|alpha| {
                y.iter().map(|y| (1.0 - y / line).max(0.0).powi(alpha)).sum::<f64>() / n
            }),
            slope: products / ((n - 1.0) * vector::variance(x)),
            cell: yes_in(1) / n,
            log_odds_ratio: (odds_in(1) / odds_in(0)).ln(),
        }
    }
}
