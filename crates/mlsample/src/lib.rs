//! Splits, cross-validation, trees and random forests that respect the sample design.
