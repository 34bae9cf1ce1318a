//! Complex sample surveys: plan, draw, calibrate and estimate.
