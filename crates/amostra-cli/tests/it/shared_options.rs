//! The options and behaviour that every command shares.
