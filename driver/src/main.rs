//! The `httpmut-drive` program.

fn main() -> std::process::ExitCode {
    httpmut::main()
}
