//! The `nearmark` command.

fn main() {}
