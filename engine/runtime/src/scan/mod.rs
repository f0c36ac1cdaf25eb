//! Reading a graph's data sets whole, to list their broken files and suspect labels. It only reads.

mod large;
mod objects;
mod sample;
mod sample_view;
mod scope;

pub use scope::Scope;

use pasteup_compiler::check::{Checked, Overrides, check_with};
use pasteup_compiler::graph::Graph;
use pasteup_compiler::plan::{CompiledGraph, Feeds};
use pasteup_data::labels::{Field, LabelError};
use pasteup_data::{Dataset, Storage};
use pasteup_ir::annotation::Vocabulary;
use pasteup_ir::error::{Error, Result, fail};
use pasteup_ir::escape::Escape;
use pasteup_ir::parallel::read_in_parallel;
use pasteup_ir::primitive::Processor;
use sample::{Contents, SampleScan};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    /// A run stops at it.
    Broken,
    /// A run takes it, but probably not as it was meant.
    Suspect,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub verdict: Verdict,
    /// The id of the reader.
    pub node: String,
    /// The file to fix.
    pub file: PathBuf,
    /// The name that runs and previews give the sample, if it is about one.
    pub source: Option<String>,
    /// What is wrong, and how to fix it.
    pub cause: String,
    /// The sample that it is about, to pass to [`Scan::image`].
    pub sample: Option<Listed>,
    /// The index of the object that it is about, in its sample.
    pub object: Option<usize>,
}

/// A sample, by its reader's index in the graph and its own index in the data set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Listed {
    pub reader: usize,
    pub entry: usize,
}

impl Finding {
    fn broken(node: &str, file: &Path, error: &Error) -> Self {
        let message = error.to_string();
        let cause = message.strip_prefix(&format!("{}: ", file.escaped())).unwrap_or(&message);
        Self { verdict: Verdict::Broken, ..Self::suspect(node, file, cause.to_owned()) }
    }

    fn suspect(node: &str, file: &Path, cause: String) -> Self {
        Self {
            verdict: Verdict::Suspect,
            node: node.into(),
            file: file.into(),
            source: None,
            cause,
            sample: None,
            object: None,
        }
    }
}

struct Reader {
    id: String,
    dataset: Arc<Dataset>,
    contents: Contents,
}

/// A scan of a graph's data sets. It runs in steps, so that its caller can show progress, and stop.
pub struct Scan {
    readers: Vec<Reader>,
    /// The findings from opening the data sets, which the first step returns.
    early: Vec<Finding>,
    /// The next sample: its reader and its entry.
    next: (usize, usize),
    /// By content hash, the current reader's first entry with that image, to find duplicates.
    seen: HashMap<u64, usize>,
}

impl Scan {
    /// Lists the data sets that the graph's outputs come from, and reads their label files.
    pub async fn open(graph: &Graph, overrides: &Overrides, storage: &dyn Storage) -> Result<Self> {
        let checked = check_with(graph, overrides);
        checked.refuse_errors(graph)?;
        let mut compiled = compile_all_outputs(checked);
        let (mut readers, mut early) = (Vec::new(), Vec::new());
        while let Some((id, open, args)) = compiled.unopened() {
            let mut dataset = open(args, storage).await.map_err(|error| error.in_node(id))?;
            let used = compiled.fields_used(id, &dataset, false);
            dataset.invalidate_by(&used).map_err(|error| error.in_node(id))?;
            // A class may lack samples only because they are invalid.
            let unused = unused_classes(&dataset).filter(|_| dataset.label_errors.is_empty());
            let broken = |LabelError { file, error, .. }| Finding::broken(id, &file, &error);
            early.extend(std::mem::take(&mut dataset.label_errors).into_iter().map(broken));
            for error in std::mem::take(&mut dataset.field_errors) {
                if error.is_in(&used) {
                    early.push(broken(error.label_error));
                } else if !error.field.is_some_and(Field::is_only_for_targets) {
                    early.push(Finding { verdict: Verdict::Suspect, ..broken(error.label_error) });
                }
            }
            let warnings = dataset.notes.iter().cloned().chain(unused);
            let is_here = dataset.root.as_os_str().is_empty();
            let root = if is_here { ".".into() } else { dataset.root.clone() };
            early.extend(warnings.map(|warning| Finding::suspect(id, &root, warning)));
            let contents = Contents::of(&compiled, id);
            let reader = Reader { id: id.to_owned(), dataset: Arc::new(dataset), contents };
            if let Err(error) = compiled.attach(reader.dataset.clone()) {
                early.push(Finding::broken(&reader.id, &root, &error));
            }
            readers.push(reader);
        }
        if readers.is_empty() {
            fail!("the graph's outputs come from no files; add a reader, such as FileReader");
        }
        Ok(Self { readers, early, next: (0, 0), seen: HashMap::new() })
    }

    /// The number of samples of all readers.
    pub fn total(&self) -> usize {
        samples_of(&self.readers)
    }

    pub fn done(&self) -> usize {
        samples_of(&self.readers[..self.next.0]) + self.next.1
    }

    /// For each reader, what its classes and keypoints mean.
    pub fn vocabularies(&self) -> impl Iterator<Item = &Vocabulary> {
        self.readers.iter().map(|reader| &*reader.dataset.vocabulary)
    }

    /// Looks at up to `count` more samples, on the current thread pool. `None` after the last.
    pub async fn step(
        &mut self,
        storage: &dyn Storage,
        count: usize,
    ) -> Result<Option<Vec<Finding>>> {
        let (at, first) = self.next;
        let Some(reader) = self.readers.get(at) else { return Ok(None) };
        let Dataset { entries, root, .. } = &*reader.dataset;
        let range = first..entries.len().min(first.saturating_add(count.max(1)));
        let look = async |index: usize| Ok(sample::look(storage, reader, &entries[index]).await);
        let looked = read_in_parallel(range.clone().collect(), look).await?;
        let mut findings = std::mem::take(&mut self.early);
        for (index, SampleScan { findings: mut own, hash }) in range.clone().zip(looked) {
            let entry = &entries[index];
            let twin = &entries[hash.map_or(index, |hash| *self.seen.entry(hash).or_insert(index))];
            if twin.label != entry.label {
                let cause = format!(
                    "it has the label {}, but {} is the same image and has {}; keep one",
                    entry.label,
                    twin.path.escaped(),
                    twin.label
                );
                own.push(Finding::suspect(&reader.id, &root.join(&entry.path), cause));
            }
            let sample = Some(Listed { reader: at, entry: index });
            let placed = |own| Finding { source: Some(entry.source()), sample, ..own };
            findings.extend(own.into_iter().map(placed));
        }
        self.next = (at, range.end);
        if range.end == entries.len() {
            (self.next, self.seen) = ((at + 1, 0), HashMap::new());
        }
        Ok(Some(findings))
    }
}

fn compile_all_outputs(checked: Checked) -> CompiledGraph {
    let outputs = checked.outputs.iter().map(|&(_, port)| port).collect();
    CompiledGraph::new(checked, outputs, Processor::Cpu, Feeds::new())
}

fn samples_of(readers: &[Reader]) -> usize {
    readers.iter().map(|reader| reader.dataset.entries.len()).sum()
}

fn unused_classes(dataset: &Dataset) -> Option<String> {
    let classes = &dataset.vocabulary.categories;
    let mut is_used = vec![false; classes.len()];
    for class in dataset.entries.iter().flat_map(|entry| entry.classes()) {
        if let Some(flag) = usize::try_from(class).ok().and_then(|class| is_used.get_mut(class)) {
            *flag = true;
        }
    }
    let mut unused = classes.iter().zip(is_used).filter(|(_, is_used)| !is_used);
    let name = &unused.next()?.0.name;
    Some(match unused.count() {
        0 => format!("the class {name:?} has no sample; add some, unless that is meant"),
        more => format!(
            "{name:?} and {more} more classes have no sample; add some, unless that is meant"
        ),
    })
}
