//! Tests that run the binary as a user would.

mod common;
mod docs;
mod effects;
mod em;
mod estimands;
mod files;
mod formulas;
mod ibge_files;
mod invariance;
mod learning;
mod panel;
mod pnadc;
mod predict;
mod publishing;
mod raw_plot;
mod regression;
mod resampling;
mod sampling;
mod shared_options;
mod smoothing;
mod survey;
mod survey_glm;
