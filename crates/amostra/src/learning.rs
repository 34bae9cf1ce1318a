//! Splits, cross-validation, trees and forests.
