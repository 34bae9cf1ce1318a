//! Listing and rewriting tables.
