//! The commands that read no data.

use crate::project::Project;

#[test]
fn help_lists_the_commands_and_the_examples() {
    let project = Project::new();
    let commands = ["run", "check", "explain", "bench", "ops", "doctor"];
    project.call("--help").prints(&commands).prints(&["example:imagenet"]);
    project.call("help run").prints(&["--last-batch"]);
    project.call("--version").prints(&[env!("CARGO_PKG_VERSION")]);
}

#[test]
fn completions_hold_the_commands_and_their_flags() {
    let project = Project::new();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        project.call(&format!("completions {shell}")).prints(&["scan", "on-error"]);
    }
    project.call("completions dos").fails(2, &["bash", "zsh"]);
}

#[test]
#[cfg(target_os = "linux")]
fn bash_completes_a_flags_value() {
    let script = Project::new().call("completions bash").stdout;
    let tab = "COMP_WORDS=(pasteup run --on-error sk) COMP_CWORD=3; _pasteup pasteup sk --on-error";
    let mut bash = std::process::Command::new("bash");
    bash.arg("-c").arg(format!("{script}\n{tab}; echo ${{COMPREPLY[*]}}"));
    assert_eq!(crate::project::Outcome::of(&mut bash).stdout, "skip\n");
}

#[test]
fn check_reads_no_data_and_lets_warnings_pass() {
    let project = Project::edited(r#""crops": "crop", "#, "");
    project
        .call("check graph.ron --set data=nowhere")
        .prints(&["graph.ron is valid", "1 warning"])
        .remarks(&[r#"warning: node "crop""#]);
}

#[test]
fn explain_shows_placement_and_fusion_without_a_gpu() {
    let project = Project::new();
    let explain = |flags: &str| project.call(&format!("explain example:imagenet {flags}"));
    explain("--backend cuda").prints(&["on the GPU", "decodes only the part"]);
    explain("--backend cpu --no-fuse").prints(&["on the CPU", "copies: none", "fused: none"]);
}

#[test]
fn doctor_succeeds_whatever_it_finds() {
    Project::new().call("doctor").prints(&["CPU", "thread", "SIMD", "CUDA", "driver"]);
}

#[test]
#[cfg(any(target_os = "linux", not(feature = "designer")))]
fn with_no_display_the_designer_gives_a_command_that_works() {
    let project = Project::new();
    let cause = if cfg!(feature = "designer") { "no display" } else { "built without" };
    project.call("").fails(1, &[cause, "pasteup run example:"]);

    let message = project.call("graph.ron").fails(1, &[cause]).stderr;
    let command = message.lines().find_map(|line| line.trim().strip_prefix("pasteup ")).unwrap();
    project.call(command).prints(&["5 samples"]);

    std::fs::rename(project.path("graph.ron"), project.path("my graph.ron")).unwrap();
    let quoted = if cfg!(windows) { r#"run "my graph.ron""# } else { "run 'my graph.ron'" };
    crate::project::Outcome::of(project.command("").arg("my graph.ron")).fails(1, &[quoted]);
}

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let project = Project::new();
    for (arguments, status) in [("ops", 0), ("--help", 0), ("run graph.ron", 0), ("ops Nope", 2)] {
        let (_, pipe) = std::io::pipe().unwrap();
        let mut command = project.command(arguments);
        command.stdout(pipe.try_clone().unwrap()).stderr(pipe);
        assert_eq!(command.status().unwrap().code(), Some(status), "{arguments}");
    }
}

#[test]
fn padding_a_batch_is_not_taken_for_mixing_it() {
    let crop = r#"RandomResizedCrop(input: From("photo"), size: Var("size"))"#;
    let said = |node: &str| Project::edited(crop, node).call("check graph.ron").succeeds().stderr;
    assert!(said(r#"MixUp(input: From("photo"))"#).contains("mixes samples"));
    assert!(!said(r#"Pad(input: From("photo"))"#).contains("mixes samples"));
}
