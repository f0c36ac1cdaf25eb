fn main() -> std::process::ExitCode {
    quieten_mesa();
    pasteup::run_command(&Vec::from_iter(std::env::args_os())).into()
}

/// Without a desktop, Mesa's layer that looks for the display's GPU prints a harmless "error:" line.
#[allow(unsafe_code)]
fn quieten_mesa() {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread has started.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}
