fn main() -> std::process::ExitCode {
    pasteup::cli::main()
}
