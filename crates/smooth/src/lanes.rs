//! Eight numbers at a time, in loops that the compiler turns into vector instructions.
//!
//! Kernel windows are short, so a scalar loop over the remainder would cost as much as the rest.
//! Here the last chunk is padded with zeros instead.

pub(crate) const LANES: usize = 8;

pub(crate) type Lanes = [f64; LANES];

/// The values from `start` on, padded with zeros.
#[inline(always)]
pub(crate) fn load(values: &[f64], start: usize) -> Lanes {
    let rest = &values[start..];
    match rest.first_chunk() {
        Some(&chunk) => chunk,
        None => lanes(|lane| rest.get(lane).copied().unwrap_or(0.0)),
    }
}

/// `std::array::from_fn`, but certain to be inlined into a vectorised caller.
#[inline(always)]
pub(crate) fn lanes(value: impl Fn(usize) -> f64) -> Lanes {
    let mut values = [0.0; LANES];
    for (lane, slot) in values.iter_mut().enumerate() {
        *slot = value(lane);
    }
    values
}

/// The sum of the lanes, in a fixed order.
#[inline(always)]
pub(crate) fn total(v: Lanes) -> f64 {
    ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]))
}
