//! Wald intervals on a scale that keeps them inside the parameter space.

use stat_math::inference::critical_value;
use stat_types::{Estimate, Interval, Level};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Wald {
    z: f64,
}

impl Wald {
    pub(crate) fn at(level: Level) -> Self {
        Self { z: critical_value(level, f64::INFINITY) }
    }

    pub(crate) fn real(self, value: f64, std_error: f64) -> Estimate {
        let interval = Interval::around(value, self.z * std_error);
        Estimate::new(value).with_std_error(std_error).with_interval(interval)
    }

    /// Symmetric in the logarithm.
    pub(crate) fn positive(self, value: f64, std_error: f64) -> Estimate {
        let factor = widening(self.z * std_error / value);
        self.real(value, std_error).with_interval(Interval::new(value / factor, value * factor))
    }

    /// Symmetric in the log odds.
    pub(crate) fn share(self, value: f64, std_error: f64) -> Estimate {
        let rest = 1.0 - value;
        let factor = widening(self.z * std_error / (value * rest));
        let limit = |factor: f64| value / (value + rest * factor);
        self.real(value, std_error).with_interval(Interval::new(limit(factor), limit(1.0 / factor)))
    }
}

/// eˣ, kept finite for a parameter about which the data says nothing.
fn widening(x: f64) -> f64 {
    stat_math::vector::exp(x.min(300.0))
}
