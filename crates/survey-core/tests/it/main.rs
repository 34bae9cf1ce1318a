//! Tests of the public API.

mod crossing;
mod derivatives;
mod designs;
mod draw;
mod edges;
mod faults;
mod glm;
mod intervals;
mod invariance;
mod plan;
mod reference;
mod replicates;
mod reuse;
#[path = "../../../stat-math/tests/support/stopping.rs"]
mod stopping;
