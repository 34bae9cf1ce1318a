#![doc = include_str!("../README.md")]

pub mod adjusted;
pub mod arithmetic;
pub mod blocks;
pub mod cache;
pub mod distribution;
pub mod inference;
pub mod lanes;
pub mod linalg;
pub mod order;
pub mod parallel;
pub mod random;
pub mod solve;
pub mod special;
pub mod vector;

pub use nalgebra;
