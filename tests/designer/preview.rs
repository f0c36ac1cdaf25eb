use crate::user::{CHAIN, User, write_photos};
use eframe::egui::{Key, Modifiers};
use pasteup_codec::npy;
use pasteup_runtime::run::Backend;
use std::process::Command;

#[test]
fn a_run_of_the_saved_graph_gives_the_bytes_that_the_preview_showed() {
    let folder = tempfile::tempdir().unwrap();
    write_photos(&folder.path().join("photos"));
    let (file, out) = (folder.path().join("graph.ron"), folder.path().join("out"));
    std::fs::write(&file, CHAIN.replace("builtin:scenes", "photos")).unwrap();

    let mut user = User::with_file(&file);
    let unedited = user.preview().unwrap();
    user.add_node("cmn");
    user.drag_onto("Port crop.image", "Socket crop_mirror_normalize.input");
    user.click_each(["Options for mirror", "Random draw", "Coin", "dtype", "F16"]);
    user.drag_onto("Port crop_mirror_normalize.image", "Socket Outputs.images");
    user.click("Node crop");
    user.fill("size width", "40");
    user.click("Node crop_mirror_normalize");
    let shown = user.preview().unwrap();
    user.press(Modifiers::COMMAND, Key::S);

    let mut run = Command::new(env!("CARGO_BIN_EXE_pasteup"));
    let run =
        run.arg("run").arg(&file).args(["--backend", "cpu", "--out"]).arg(&out).output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));

    assert_eq!(shown.samples.len(), 5);
    assert_ne!(shown, unedited);
    for sample in &shown.samples {
        let written = std::fs::read(out.join(format!("images/{:06}.npy", sample.number))).unwrap();
        let written = npy::read(&written).unwrap();
        assert_eq!(sample.info.to_string(), "F16 3×32×40 CHW");
        assert_eq!(written.shape(), sample.info.shape.as_slice());
        assert!(*written.bytes().unwrap() == *sample.bytes, "sample {} differs", sample.number);
    }
}

#[test]
fn the_preview_follows_port_page_and_epoch() {
    let mut user = User::with_text(CHAIN);
    let first = user.preview().unwrap();
    assert_eq!(first.samples[0].info.to_string(), "U8 32×32×3 HWC");
    assert!(user.sees("Sample 0"));
    let place = match first.ran_on {
        Backend::Cpu => "Preview on the CPU",
        Backend::Cuda => "Preview on CUDA",
        Backend::Wgpu => "Preview on wgpu",
        Backend::Auto => panic!("a preview names the back end that made it"),
    };
    assert!(user.sees(place));

    user.click("Next samples");
    assert_eq!(user.preview().unwrap().samples[0].number, first.samples.len());
    user.click("Previous samples");
    assert_eq!(user.preview().unwrap(), first);
    user.fill("Epoch", "3");
    assert_ne!(user.preview().unwrap(), first);

    user.click_each(["Node files", "Preview label"]);
    assert_eq!(user.preview().unwrap().samples[0].info.to_string(), "I32 scalar");
}

#[test]
fn an_error_shows_in_place_until_the_files_are_there() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("graph.ron");
    std::fs::write(&file, CHAIN.replace("builtin:scenes", "later")).unwrap();
    let mut user = User::with_file(&file);
    assert!(user.preview().is_none() && user.sees("later"));

    write_photos(&folder.path().join("later"));
    user.click("Reload the files");
    assert_eq!(user.preview().unwrap().epoch_len, 5);
}

#[test]
fn a_broken_image_takes_only_its_own_tile() {
    let folder = tempfile::tempdir().unwrap();
    write_photos(&folder.path().join("photos"));
    std::fs::write(folder.path().join("photos/cat/2.png"), "").unwrap();
    let file = folder.path().join("graph.ron");
    std::fs::write(&file, CHAIN.replace("builtin:scenes", "photos")).unwrap();
    let mut user = User::with_file(&file);
    assert_eq!(user.preview().unwrap().samples.len(), 4);
    assert!(user.sees("2.png: the file is empty"));
}

#[test]
fn class_names_are_drawn_on_a_normalised_tensor_until_switched_off() {
    let mut user = User::new(pasteup_assets::example("yolo-val").unwrap(), None);
    let preview = user.preview().unwrap();
    let names: Vec<_> = preview.vocabulary.categories.iter().map(|class| &class.name).collect();
    let shown =
        |user: &User| user.painted_text().iter().filter(|text| names.contains(text)).count();
    assert!(shown(&user) >= preview.samples.len());
    user.click("Annotations");
    assert_eq!(shown(&user), 0);
}

#[test]
fn a_semantic_mask_tints_its_image_and_itself() {
    let mut user = User::new(pasteup_assets::example("segmentation").unwrap(), None);
    let mask =
        |user: &mut User| user.preview().unwrap().samples.remove(0).annotations?.segmentation;
    let on_the_image = mask(&mut user);
    user.click("Preview masks");
    assert!(on_the_image.is_some() && on_the_image == mask(&mut user));
}

#[test]
fn every_example_opens_without_problems_and_previews_every_output() {
    for file in std::fs::read_dir("assets/examples").unwrap() {
        let mut user = User::with_file(&file.unwrap().path());
        assert!(user.sees("No problems"));
        let outputs: Vec<_> = user.graph().outputs.keys().cloned().collect();
        for output in &outputs {
            if outputs.len() > 1 {
                user.click(&format!("Preview {output}"));
            }
            let preview = user.preview().unwrap();
            assert!(!preview.samples.is_empty() && preview.failures.is_empty(), "{output}");
        }
    }
}

#[test]
fn an_attached_image_has_a_port_to_wire_and_to_preview() {
    let mut user = User::new(pasteup_assets::example("depth").unwrap(), None);
    user.drag_onto("Port targets.depth", "Socket Outputs.images");
    assert_eq!(user.graph().outputs["images"], "targets.depth");
    user.click_each(["Node targets", "What to preview", "depth"]);
    assert!(user.preview().unwrap().samples[0].info.to_string().starts_with("U16 256×256"));
}
