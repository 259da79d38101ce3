//! The `nearmark` command.

mod cli;
mod whole_file;
mod words;

fn main() -> std::process::ExitCode {
    cli::main(std::env::args_os()).into()
}
