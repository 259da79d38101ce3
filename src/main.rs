//! The `nearmark` command.

fn main() -> std::process::ExitCode {
    nearmark::cli::main(std::env::args_os().collect()).into()
}
