//! Cache changes no byte, stays within its budget, and notices what has changed.

use crate::support::*;
use pasteup_compiler::check::check;
use pasteup_compiler::graph::Graph;
use pasteup_compiler::ops::schemas;
use pasteup_compiler::schema::Category;
use pasteup_runtime::run::{Batch, CacheUsage, OnError, Options, Pipeline};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

const STORES: [&str; 3] = ["store: Memory", "store: Gpu", r#"store: Disk, cache_dir: ".""#];
const OUTPUTS: [&str; 4] = ["x", "t.boxes", "t.depth", "kept"];
/// An image of 20×24×3 and its attached one, at `"kept"`.
const SAMPLE_BYTES: u64 = 20 * 24 * 4;

/// Six labelled images. A file that was written just now is always read, so these are older.
fn data() -> Folder {
    let folder = Folder::labelled(&[[30, 40], [33, 21], [64, 48], [17, 90], [40, 40], [25, 31]]);
    (0..6).for_each(|n| make_older(&folder.path().join(format!("{n:02}.png")), 100));
    folder
}

fn make_older(file: &Path, seconds: u64) {
    let file = std::fs::File::options().write(true).open(file).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(seconds)).unwrap();
}

/// Fixed steps, `kept`, and then random ones. Without `cache`, that node only copies.
fn recipe(folder: &Folder, cache: Option<&str>, fixed_step: &str) -> Graph {
    let kept = cache.map_or("Cast(dtype: U8, ".to_owned(), |cache| format!("Cache({cache}, "));
    let nodes = format!(
        r#""files": CocoReader(file_root: ".", annotations_file: "instances.json", random_shuffle: true),
        "photo": Decode(input: From("files")), "grey": Decode(input: From("files"), output_type: Gray),
        "both": Attach(input: From("photo"), other: From("grey"), name: "depth"),
        "small": Resize(input: From("both"), size: [20, 24]), "fixed": {fixed_step}(input: From("small")),
        "kept": {kept}input: From("fixed")), "crop": RandomResizedCrop(input: From("kept"), size: 9),
        "x": ColorJitter(input: From("crop"), contrast: 0.4), "t": Targets(input: From("x"))"#
    );
    folder.graph(&nodes, &OUTPUTS).with_batch_size(2)
}

fn all_values(batches: &[Batch]) -> Vec<Vec<f64>> {
    OUTPUTS.iter().flat_map(|output| samples(batches, output)).map(|one| values(&one)).collect()
}

/// The values of some epochs, made one batch at a time so that the counts are exact.
fn epochs(pipeline: &mut Pipeline, count: usize) -> Vec<Vec<f64>> {
    let next = |_| pollster::block_on(pipeline.next_batch()).unwrap().unwrap();
    all_values(&Vec::from_iter((0..3 * count).map(next)))
}

fn start(graph: &Graph, options: Options) -> Pipeline {
    Pipeline::prepare(graph, options.batches(30)).unwrap()
}

fn usage(pipeline: &Pipeline) -> CacheUsage {
    pipeline.cache_usage().remove(0)
}

fn stored_samples(folder: &Folder) -> Vec<PathBuf> {
    let inside = |folder: PathBuf| {
        folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path())
    };
    inside(folder.path().join(".pasteup-cache")).flat_map(inside).flat_map(inside).collect()
}

#[test]
fn later_epochs_have_the_same_bytes_and_read_no_file() {
    for (backend, store) in
        backends().into_iter().flat_map(|backend| STORES.map(|store| (backend, store)))
    {
        let (folder, storage) = (data(), Arc::new(Counting::default()));
        let (graph, plain) =
            (recipe(&folder, Some(store), "Invert"), recipe(&folder, None, "Invert"));
        let (mut cached, mut uncached) =
            (start(&graph, on(backend).storage(storage.clone())), start(&plain, on(backend)));
        assert_eq!(epochs(&mut cached, 1), epochs(&mut uncached, 1), "{backend} {store}");
        let read = storage.bytes();
        assert_eq!(epochs(&mut cached, 2), epochs(&mut uncached, 2), "{backend} {store}");
        let CacheUsage { bytes, hits, misses, .. } = usage(&cached);
        assert_eq!(
            (storage.bytes(), bytes, misses),
            (read, 6 * SAMPLE_BYTES, 12),
            "{backend} {store}"
        );
        assert!(hits >= 24);
        let [cached, uncached] =
            [graph, plain].map(|graph| all_values(&run(&graph, on(backend).batches(12))));
        assert_eq!(cached, uncached, "{backend} {store}, prefetched");
    }
}

#[test]
fn what_does_not_fit_is_computed_as_before() {
    for store in STORES {
        let folder = data();
        let mut cached =
            start(&recipe(&folder, Some(&format!("{store}, max_gb: 0.000005")), "Invert"), cpu());
        assert_eq!(
            epochs(&mut cached, 4),
            epochs(&mut start(&recipe(&folder, None, "Invert"), cpu()), 4)
        );
        let CacheUsage { bytes, hits, misses, .. } = usage(&cached);
        assert!((2 * SAMPLE_BYTES..=5000).contains(&bytes) && hits > 0 && misses > 12, "{store}");
    }
}

#[test]
fn a_file_that_changes_between_epochs_is_read_again() {
    for store in STORES {
        let folder = data();
        let [mut cached, mut uncached] =
            [Some(store), None].map(|cache| start(&recipe(&folder, cache, "Invert"), cpu()));
        assert_eq!(epochs(&mut cached, 2), epochs(&mut uncached, 2));
        folder.png("00.png", [30, 40], 200);
        make_older(&folder.path().join("00.png"), 50);
        assert_eq!(epochs(&mut cached, 2), epochs(&mut uncached, 2), "{store}");
    }
}

#[cfg(unix)]
#[test]
fn an_overwrite_that_keeps_the_length_and_the_time_is_noticed() {
    let (folder, time) = (Folder::new(), SystemTime::now() - Duration::from_secs(100));
    let write = |level| {
        let path = folder.path().join("a.bmp");
        image::RgbImage::from_pixel(4, 4, image::Rgb([level; 3])).save(&path).unwrap();
        std::fs::File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
    };
    write(10);
    let nodes = r#""files": FileReader(file_root: "."), "x": Decode(input: From("files")), "kept": Cache(input: From("x"))"#;
    let mut pipeline = start(&folder.graph(nodes, &["kept"]), cpu());
    let mut next =
        || firsts(&[pollster::block_on(pipeline.next_batch()).unwrap().unwrap()], "kept")[0];
    assert_eq!([next(), next()], [10.0; 2]);
    // The file system's clock must have ticked.
    std::thread::sleep(Duration::from_millis(50));
    write(200);
    assert_eq!(next(), 200.0);
}

#[test]
fn a_disk_cache_that_is_cleared_during_a_run_fills_again() {
    let folder = data();
    let mut cached = start(&recipe(&folder, Some(STORES[2]), "Invert"), cpu());
    epochs(&mut cached, 1);
    std::fs::remove_dir_all(folder.path().join(".pasteup-cache")).unwrap();
    epochs(&mut cached, 1);
    assert_eq!(stored_samples(&folder).len(), 12);
}

#[test]
fn runs_share_the_disk_but_not_damaged_samples_or_those_of_other_steps() {
    let folder = data();
    let first_epoch = |fixed_step| {
        let [mut cached, mut uncached] =
            [Some(STORES[2]), None].map(|cache| start(&recipe(&folder, cache, fixed_step), cpu()));
        assert_eq!(epochs(&mut cached, 1), epochs(&mut uncached, 1));
        (usage(&cached).misses, usage(&cached).bytes)
    };
    assert_eq!(first_epoch("Invert"), (12, 6 * SAMPLE_BYTES));
    assert_eq!(first_epoch("Invert").0, 0);
    let stored = stored_samples(&folder);
    std::fs::write(&stored[0], "").unwrap();
    std::fs::write(&stored[1], vec![0; stored[1].metadata().unwrap().len() as usize]).unwrap();
    assert_eq!(first_epoch("Invert"), (2, 6 * SAMPLE_BYTES));
    assert_eq!(first_epoch("Invert").0, 0);
    assert_eq!(first_epoch("Equalize").0, 12);
}

#[test]
fn an_output_never_shares_memory_with_the_cache() {
    let folder = data();
    let nodes = r#""files": FileReader(file_root: "."), "x": Decode(input: From("files")), "kept": Cache(input: From("x"))"#;
    let kept = samples(&run(&folder.graph(nodes, &["kept"]), cpu().epochs(4)), "kept");
    let places: std::collections::HashSet<_> =
        kept.iter().map(|one| one.host_bytes().unwrap().as_ptr()).collect();
    assert_eq!(places.len(), 24);
}

#[test]
fn a_damaged_file_is_skipped_in_every_epoch() {
    let folder = data();
    let mut file = std::fs::read(folder.path().join("02.png")).unwrap();
    file[100..400].fill(0);
    folder.write("02.png", file);
    let options = cpu().on_error(OnError::Skip).epochs(3);
    let [cached, uncached] = [Some(STORES[0]), None]
        .map(|cache| all_values(&run(&recipe(&folder, cache, "Invert"), options.clone())));
    assert_eq!(cached, uncached);
}

fn refusal(graph: &Graph) -> Option<String> {
    let problems = check(graph).problems.into_iter().map(|problem| problem.message);
    problems.into_iter().find(|message| message.contains("move the Cache"))
}

#[test]
fn a_cache_after_a_random_step_is_refused_by_that_step_s_name() {
    for (step, cause) in [
        (r#"Rotate(input: From("a"), angle: Uniform(0, 9))"#, "draws its `angle`"),
        (r#"Invert(input: From("a"), probability: 0.5)"#, "`probability`"),
        (r#"RandomResizedCrop(input: From("a"), size: 4)"#, "is random"),
        (r#"MixUp(input: From("a"))"#, "other samples"),
    ] {
        let nodes = format!(
            r#""files": FileReader(file_root: "."), "a": Decode(input: From("files")), "b": {step},
            "c": Invert(input: From("b")), "x": Cache(input: From("c"))"#
        );
        assert_says(&refusal(&graph(&nodes, &["x"])).unwrap(), &["node \"b\"", cause]);
    }
}

#[test]
fn every_operator_that_a_cache_may_follow_gives_the_same_with_any_seed() {
    let folder = Folder::labelled(&[[200, 210]; 2]);
    folder.npy("a.npy", &numbers(&[2], [1.0, 2.0]));
    let supplies = r#""files": CocoReader(file_root: ".", annotations_file: "instances.json"), "image": Decode(input: From("files"))"#;
    for schema in
        schemas().filter(|schema| ![Category::Code, Category::Read].contains(&schema.category))
    {
        let graph = folder.around(supplies, schema);
        if check(&graph).first_uncacheable().iter().all(Option::is_none) {
            let output = graph.outputs.keys().next().unwrap();
            let made = |seed| {
                Vec::from_iter(samples(&run(&graph, cpu().seed(seed)), output).iter().map(values))
            };
            assert!(made(1) == made(2), "{} is random", schema.name);
        }
    }
}
