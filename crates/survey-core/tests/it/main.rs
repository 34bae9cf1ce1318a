//! Tests of the public API.

#[path = "../../../stat-types/tests/support/contracts.rs"]
mod contracts;
mod crossing;
mod derivatives;
mod designs;
mod draw;
mod edges;
mod faults;
mod functions;
mod glm;
mod intervals;
mod invariance;
mod one_pass;
mod plan;
mod reference;
mod replicates;
mod reuse;
mod stored;
