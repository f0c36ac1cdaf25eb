//! A storage on which every read waits.

use crate::support::*;
use pasteup_data::{Disk, Listed, Storage};
use pasteup_ir::parallel::Pending;
use pasteup_runtime::run::{Bottleneck, Pipeline};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

#[derive(Default)]
struct Delayed {
    disk: Disk,
    delay: Duration,
    in_flight: AtomicUsize,
    most_in_flight: AtomicUsize,
}

impl Storage for Delayed {
    fn list<'a>(&'a self, folder: &'a Path) -> Pending<'a, io::Result<Vec<Listed>>> {
        self.disk.list(folder)
    }

    fn read<'a>(&'a self, file: &'a Path, limit: usize) -> Pending<'a, io::Result<Vec<u8>>> {
        self.most_in_flight.fetch_max(self.in_flight.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(self.delay);
        self.in_flight.fetch_sub(1, SeqCst);
        self.disk.read(file, limit)
    }
}

const NODES: &str = r#""files": FileReader(file_root: "."), "x": Decode(input: From("files"))"#;

#[test]
fn more_files_are_read_at_once_than_there_are_threads() {
    let folder = Folder::numbered(40);
    let graph = folder.graph(NODES, &["x"]).with_batch_size(8);
    for backend in backends() {
        let storage = Arc::new(Delayed { delay: Duration::from_millis(20), ..Delayed::default() });
        let options = on(backend).threads(1).batches(30);
        let [slow, fast] = [options.clone().storage(storage.clone()), options]
            .map(|options| firsts(&run(&graph, options), "x"));
        assert_eq!(slow, fast);
        assert!(storage.most_in_flight.load(SeqCst) > 2);
    }
}

#[test]
fn the_profile_blames_a_disk_on_which_reads_wait() {
    let folder = Folder::numbered(4);
    let graph = folder.graph(NODES, &["x"]).with_batch_size(2);
    let storage = Arc::new(Delayed { delay: Duration::from_millis(100), ..Delayed::default() });
    let profile = Debugger::new(&graph, cpu().storage(storage)).unwrap().profile(|_| true).unwrap();
    assert_eq!(profile.verdict().bottleneck, Bottleneck::Disk);
}

#[test]
#[ignore = "a benchmark"]
fn files_a_second_with_five_milliseconds_of_delay() {
    let folder = Folder::numbered(200);
    let graph = folder.graph(NODES, &["x"]).with_batch_size(256);
    for delay in [0, 5].map(Duration::from_millis) {
        let options = cpu()
            .threads(4)
            .batches(210)
            .storage(Arc::new(Delayed { delay, ..Delayed::default() }));
        let mut batches = Pipeline::new(&graph, options).unwrap();
        batches.nth(9);
        let start = Instant::now();
        let files: usize = batches.map(|batch| batch.unwrap().samples().len()).sum();
        println!("{delay:?}: {:.0} files/s", files as f64 / start.elapsed().as_secs_f64());
    }
}
