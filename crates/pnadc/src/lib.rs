#![doc = include_str!("../README.md")]

mod deflators;
mod design;
mod dictionary;
mod documentation;
mod error;
mod matching;
mod panel;
mod period;
mod pools;
mod projection;
mod releases;
mod scope;

pub use deflators::Deflators;
pub use design::{Design, Edition, HOUSEHOLD, PSU, RAKING_BOUNDS, REPLICATES, STRATUM, Variables};
pub use dictionary::{Dictionary, Variable};
pub use documentation::{Document, Documentation};
pub use error::{BadKey, Error};
pub use matching::{deflators_for, dictionary_for, layout_for};
pub use panel::{Link, Record, Retention, Rule, VISITS, is_due, link};
pub use period::Quarter;
pub use pools::Pools;
pub use projection::{Coverage, raking_gap};
pub use releases::Periods;
pub use stat_types::{Groups, Progress};
