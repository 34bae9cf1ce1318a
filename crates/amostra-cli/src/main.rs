//! The `amostra` command.

fn main() {}
