//! The `cyclane` program.

fn main() -> std::process::ExitCode {
    cyclane::designs::program().main()
}
