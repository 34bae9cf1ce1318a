/// What the contributions z of independent units show of an estimate's tails.
///
/// A sample that lacks a population's few large values has a low estimate and a low standard error
/// together, so its t interval misses on one side.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Shape {
    /// The skewness γ = Σz³/(Σz²)^1.5 of the estimate, from −1 to 1.
    pub skewness: f64,
    /// Satterthwaite's degrees of freedom 2/(Σz⁴/(Σz²)² − 1/units − γ²). The γ² is the part of the
    /// variance's noise that moves with the estimate, which the skewness has allowed for.
    pub df: f64,
}

impl Shape {
    /// Nothing is known against the normal law.
    pub const NORMAL: Self = Self { skewness: 0.0, df: f64::INFINITY };

    /// From the sums of the squares, cubes and fourth powers of so many units' contributions.
    pub fn from_powers([squares, cubes, fourths]: [f64; 3], units: usize) -> Self {
        let skewness = cubes / squares / squares.sqrt();
        if !skewness.is_finite() {
            return Self::NORMAL;
        }
        let skewness = skewness.clamp(-1.0, 1.0);
        let noise = fourths / squares / squares - 1.0 / units as f64 - skewness * skewness;
        Self { skewness, df: 2.0 / noise.max(0.0) }
    }

    /// From contributions that are centred on zero, in any units.
    pub fn of(contributions: &[f64]) -> Self {
        let largest = contributions.iter().fold(f64::MIN_POSITIVE, |most, z| z.abs().max(most));
        let mut powers = [0.0; 3];
        for z in contributions.iter().map(|z| z / largest) {
            powers = [powers[0] + z * z, powers[1] + z * z * z, powers[2] + (z * z) * (z * z)];
        }
        Self::from_powers(powers, contributions.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_large_contribution_is_skewness_and_two_opposite_ones_cost_degrees_of_freedom() {
        for unit in [1.0, 1e-200, 1e200] {
            // The sums of powers are 90, 720 and 6,570, and 0.8111 − 0.1 − 0.7111 = 0.
            let mut contributions = [-unit; 10];
            contributions[0] = 9.0 * unit;
            let shape = Shape::of(&contributions);
            assert!((shape.skewness - 720.0 / 90_f64.powf(1.5)).abs() < 1e-12);
            assert!(shape.df > 1e12);
        }
        let shape = Shape::of(&[3.0, -3.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
        assert_eq!((shape.skewness, shape.df), (0.0, 2.0 / (0.5 - 0.125)));
        assert_eq!(Shape::of(&[0.0; 4]), Shape::NORMAL);
    }
}
