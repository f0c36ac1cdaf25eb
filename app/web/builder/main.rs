//! `cargo site [FOLDER]` builds the designer as a static site, by default into `target/site`.

mod icons;

use std::error::Error;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use wasm_bindgen_cli_support::Bindgen;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TARGET: &str = "wasm32-unknown-unknown";
/// All files but the page go in a folder named by their content hash, so that no cache mixes two
/// builds.
const FOLDER_PREFIX: &str = "pasteup-";

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(3).unwrap_or(Path::new("."));
    let site = std::env::args_os().nth(1).map_or_else(|| root.join("target/site"), PathBuf::from);
    match compile(root).and_then(|module| assemble(root, &module, &site)) {
        Ok(bytes) => {
            println!("Built {}: {:.2} MB to download.", site.display(), bytes as f64 / 1e6);
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn compile(root: &Path) -> Result<PathBuf> {
    let status = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
        .current_dir(root)
        .args([
            "rustc",
            "--package",
            "pasteup-designer",
            "--crate-type",
            "cdylib",
            "--profile",
            "web",
        ])
        .args(["--target", TARGET, "--target-dir", "target/wasm"])
        .status()?;
    if !status.success() {
        return Err(format!("the build failed; it needs `rustup target add {TARGET}`").into());
    }
    Ok(root.join("target/wasm").join(TARGET).join("web/pasteup_designer.wasm"))
}

/// Writes the site, and returns its size in bytes.
fn assemble(root: &Path, module: &Path, site: &Path) -> Result<usize> {
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).out_name("pasteup").demangle(false).remove_name_section(true);
    let mut bound = bindgen.web(true)?.generate_output()?;
    let mut wasm = bound.wasm_mut().emit_wasm();
    icons::blank_unused(&mut wasm, &root.join("app/designer"))?;
    // Gzip the module here and let the page decompress it, as not every host compresses what it
    // serves.
    let mut packed = Vec::new();
    let options = zopfli::Options { iteration_count: NonZeroU64::MIN, ..Default::default() };
    zopfli::compress(options, zopfli::Format::Gzip, wasm.as_slice(), &mut packed)?;
    let packed_len = packed.len().to_string();
    let mut files = vec![("pasteup.bin".into(), packed), ("pasteup.js".into(), bound.js().into())];
    files.push(("icon.png".into(), fs::read(root.join("assets/icon.png"))?));
    for entry in fs::read_dir(root.join("app/web/scripts"))? {
        let entry = entry?;
        files.push((entry.file_name(), fs::read(entry.path())?));
    }
    files.sort();

    let mut hasher = DefaultHasher::new();
    files.hash(&mut hasher);
    let folder = format!("{FOLDER_PREFIX}{:016x}", hasher.finish());
    clear(site)?;
    fs::create_dir_all(site.join(&folder))?;
    for (name, bytes) in &files {
        fs::write(site.join(&folder).join(name), bytes)?;
    }
    let page = fs::read_to_string(root.join("app/web/index.html"))?;
    let page = page.replace("{folder}", &folder).replace("{bytes}", &packed_len);
    fs::write(site.join("index.html"), &page)?;
    Ok(page.len() + files.iter().map(|(_, bytes)| bytes.len()).sum::<usize>())
}

/// Removes earlier builds, and nothing else.
fn clear(site: &Path) -> Result<()> {
    for entry in fs::read_dir(site).into_iter().flatten() {
        let folder = entry?.path();
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with(FOLDER_PREFIX) && folder.join("pasteup.bin").is_file() {
            fs::remove_dir_all(&folder)?;
        }
    }
    Ok(())
}
