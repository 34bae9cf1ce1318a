//! Kernels, scaled so that a bandwidth is always their standard deviation.

use std::f64::consts::{PI, TAU};
use std::fmt;
use std::str::FromStr;

use stat_math::vector::exp;

use crate::Error;
use crate::error::parse_name;
use crate::lanes::{LANES, Lanes, lanes, load};

/// The shape of the weight that a point gives its neighbours; those of R's `density`.
///
/// Below, u is the distance over the radius, and the radius is the multiple of the bandwidth h
/// that makes h the kernel's standard deviation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Kernel {
    /// The normal density.
    #[default]
    Gaussian,
    /// 1 − u², with radius √5·h.
    Epanechnikov,
    /// Flat, with radius √3·h.
    Rectangular,
    /// 1 − |u|, with radius √6·h.
    Triangular,
    /// (1 − u²)², with radius √7·h.
    Biweight,
    /// 1 + cos πu, with radius h/√(1/3 − 2/π²).
    Cosine,
}

impl Kernel {
    /// Every kernel.
    pub const ALL: [Self; 6] = [
        Self::Gaussian,
        Self::Epanechnikov,
        Self::Rectangular,
        Self::Triangular,
        Self::Biweight,
        Self::Cosine,
    ];

    /// Its name in lower case, which [`FromStr`] reads.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gaussian => "gaussian",
            Self::Epanechnikov => "epanechnikov",
            Self::Rectangular => "rectangular",
            Self::Triangular => "triangular",
            Self::Biweight => "biweight",
            Self::Cosine => "cosine",
        }
    }

    /// Turns distances from a point into their weights at a bandwidth, up to a common factor.
    pub fn weigh(self, bandwidth: f64, distances: &mut [f64]) {
        let nearest =
            distances.iter().fold(f64::INFINITY, |least, distance| distance.abs().min(least));
        let shape = self.scaled(bandwidth);
        for chunk in distances.chunks_mut(LANES) {
            let heights = shape.heights(load(chunk, 0), [nearest; LANES]);
            chunk.copy_from_slice(&heights[..chunk.len()]);
        }
    }

    pub(crate) fn scaled(self, sd: f64) -> Shape {
        let radius = match self {
            Self::Gaussian => f64::INFINITY,
            Self::Epanechnikov => 5_f64.sqrt(),
            Self::Rectangular => 3_f64.sqrt(),
            Self::Triangular => 6_f64.sqrt(),
            Self::Biweight => 7_f64.sqrt(),
            Self::Cosine => (1.0 / 3.0 - 2.0 / (PI * PI)).sqrt().recip(),
        };
        Shape { kernel: self, sd, radius: radius * sd }
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Kernel {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let textbook = [
            ("uniform", Self::Rectangular),
            ("normal", Self::Gaussian),
            ("quartic", Self::Biweight),
        ];
        parse_name("kernel", name, &Self::ALL, Self::name, &textbook)
    }
}

/// A kernel at one bandwidth, with a peak of 1.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Shape {
    pub kernel: Kernel,
    pub sd: f64,
    /// Points further away than this have no weight.
    pub radius: f64,
}

impl Shape {
    /// The integral of [`heights`](Self::heights).
    pub fn area(&self) -> f64 {
        match self.kernel {
            Kernel::Gaussian => TAU.sqrt() * self.sd,
            Kernel::Epanechnikov => 4.0 / 3.0 * self.radius,
            Kernel::Rectangular => 2.0 * self.radius,
            Kernel::Triangular | Kernel::Cosine => self.radius,
            Kernel::Biweight => 16.0 / 15.0 * self.radius,
        }
    }

    /// The places, in ascending order, where the kernels centred on `points` are not smooth.
    pub fn corners(&self, points: &[f64]) -> Vec<f64> {
        if self.radius.is_infinite() {
            return Vec::new();
        }
        let around = |&point: &f64| [point - self.radius, point, point + self.radius];
        stat_math::order::sorted(&points.iter().flat_map(around).collect::<Vec<_>>())
    }

    /// The kernel at these distances from its centre. The gaussian is scaled to be 1 at the
    /// distance `nearest`, so that far weights cannot all underflow.
    #[inline(always)]
    pub fn heights(&self, distances: Lanes, nearest: Lanes) -> Lanes {
        let distances = lanes(|i| distances[i].abs());
        let per_radius = self.radius.recip();
        let u = lanes(|i| distances[i] * per_radius);
        let heights = match self.kernel {
            Kernel::Gaussian => {
                let per_sd = self.sd.recip();
                let beyond = lanes(|i| (distances[i] - nearest[i]).abs() * per_sd);
                lanes(|i| exp(-0.5 * beyond[i] * ((distances[i] + nearest[i]) * per_sd)))
            }
            Kernel::Epanechnikov => lanes(|i| 1.0 - u[i] * u[i]),
            Kernel::Rectangular => lanes(|_| 1.0),
            Kernel::Triangular => lanes(|i| 1.0 - u[i]),
            Kernel::Biweight => lanes(|i| (1.0 - u[i] * u[i]).powi(2)),
            Kernel::Cosine => lanes(|i| cosine(u[i] * (PI / 2.0)).powi(2)),
        };
        lanes(|i| if distances[i] <= self.radius { heights[i] } else { 0.0 })
    }
}

/// cos x for |x| ≤ π/2, by a series that vectorises.
#[inline(always)]
fn cosine(x: f64) -> f64 {
    let mut sum = 1.0;
    for k in [20.0, 18.0, 16.0, 14.0, 12.0, 10.0, 8.0, 6.0, 4.0, 2.0] {
        sum = 1.0 - sum * (x * x * (1.0 / (k * (k - 1.0))));
    }
    sum
}
