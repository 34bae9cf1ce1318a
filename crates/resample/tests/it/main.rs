//! Tests of the public interface.

mod bad_input;
mod cancel;
mod common;
#[path = "../../../stat-types/tests/support/contracts.rs"]
mod contracts;
mod exact;
mod functions;
mod permutation;
mod properties;
mod reference;
mod regression;
mod stored;
mod wild_clusters;
