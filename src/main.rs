//! The `dryscale` command.

fn main() -> std::process::ExitCode {
    dryscale::main()
}
