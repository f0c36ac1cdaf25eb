//! What desktops and archivers leave in folders.

use super::*;

#[test]
fn clutter_is_passed_over_and_no_class_changes_its_number() {
    let folder = Folder::of_images(&["a b/x y.png", "кот/猫 🐈.PNG", "صورة/é.png"]);
    let hidden =
        [".git/a.png", "__MACOSX/a b/x y.png", "a b/.ipynb_checkpoints/a.png", "кот/.a.png"];
    for junk in
        hidden.into_iter().chain(["$Recycle.Bin/a.png", "lost+found/a.png", "кот/@eaDir/a.png"])
    {
        folder.png(junk, [1, 1], 99);
    }
    for junk in ["Thumbs.db", "a b/Thumbs.db", "a b/._x y.png", "b/.DS_Store", "кот/desktop.ini"]
    {
        folder.write(junk, b"\xD0\xCF\x11\xE0");
    }
    std::fs::create_dir(folder.path().join("c")).unwrap();
    #[cfg(unix)]
    for (target, link) in [("..", "c/up"), (".", "a b/here"), ("loop", "кот/loop")] {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    for backend in backends() {
        let batches = run(&decoding(&folder, ""), on(backend));
        assert_eq!(sources(&batches), ["a b/x y.png", "кот/猫 🐈.PNG", "صورة/é.png"]);
        assert_eq!(firsts(&batches, "files.label"), [0.0, 3.0, 4.0]);
        assert_eq!(firsts(&batches, "x"), [0.0, 1.0, 2.0]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_need_not_be_utf8_and_a_broken_link_is_named() {
    use std::os::unix::ffi::OsStrExt;
    let folder = Folder::of_images(&["a.png"]);
    let latin = folder.path().join(std::ffi::OsStr::from_bytes(b"caf\xe9.png"));
    std::fs::rename(folder.path().join("a.png"), latin).unwrap();
    assert_eq!(listing_of(&decoding(&folder, "")), [r"caf\xe9.png 0 0"]);
    std::os::unix::fs::symlink("gone", folder.path().join("link.jpg")).unwrap();
    assert_says(&failure(&decoding(&folder, ""), cpu()), &["cannot read", "link.jpg"]);
}

#[test]
fn images_of_other_formats_are_refused_or_skipped() {
    let folder = Folder::of_images(&["cat/a.png"]);
    for name in ["cat/b.AVIF", "dog/c.heic", "dog/notes.md"] {
        folder.write(name, "unknown");
    }
    assert_says(&failure(&decoding(&folder, ""), cpu()), &["b.AVIF", "convert", "1 more"]);
    let skipping = cpu().on_error(pasteup_runtime::run::OnError::Skip);
    assert_eq!(sources(&run(&decoding(&folder, ""), skipping)), ["cat/a.png"]);
}
