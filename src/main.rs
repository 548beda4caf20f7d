fn main() -> std::process::ExitCode {
    docworker::cli::main()
}
