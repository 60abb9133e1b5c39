//! The `kleave` command.

fn main() -> std::process::ExitCode {
    kleave_cli::run(std::env::args_os()).into()
}
