//! The readers' arguments for drawing some samples more often than others.

use crate::argument::Arguments;
use crate::schema::{Arity, Param};
use pasteup_data::files::read_file;
use pasteup_data::labels::{Field, lines};
use pasteup_data::text::text_of;
use pasteup_data::{Dataset, Entry, Storage, WeightedSampler, list};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::escape::Escape;
use pasteup_ir::parallel::Pending;
use std::collections::HashMap;
use std::sync::Arc;

const fn weights(name: &'static str) -> Param {
    Param::float(name).arity(Arity::List).at_least(0.0).slider(0.0, 10.0).fixed().advanced()
}

pub const BY_CLASS: &[Param] = &[
    Param::bool("balance_classes")
        .about("Whether all classes are drawn equally often, however many samples each has.")
        .default("false")
        .fixed(),
    weights("class_weights").about("For each class, how much more often its samples are drawn."),
];

pub const BY_SAMPLE: &[Param] = &[
    weights("sample_weights").about(
        "For each sample, in the reader's unshuffled order, how much more often it is drawn.",
    ),
    Param::file("weights_file")
        .about(
            "A text file with a sample's path and its weight on each line. Other samples weigh 1.",
        )
        .advanced(),
];

/// Opens a data set, leaves its invalid samples out, and gives it the weights that the reader's arguments ask for.
pub fn weighted<'a>(
    args: &'a Arguments,
    storage: &'a dyn Storage,
    open: impl Future<Output = Result<Dataset>> + 'a,
) -> Pending<'a, Result<Dataset>> {
    Box::pin(async move {
        let mut dataset = open.await?;
        // Label errors may hide samples that have weights, so they are reported first.
        let mut factors = (by_sample(&dataset.entries, args, storage).await)
            .map_err(|error| dataset.refuse_label_errors().err().unwrap_or(error))?;
        for weights in &mut factors {
            let mut entries = dataset.entries.iter();
            weights.retain(|_| entries.next().is_some_and(|entry| !entry.is_invalid));
        }
        dataset.drop_invalid()?;
        factors.extend(by_class(&dataset, args)?);
        let product = factors.into_iter().reduce(|product, factors| {
            product.iter().zip(factors).map(|(product, factor)| product * factor).collect()
        });
        let weighted_sampler =
            product.map(|weights| WeightedSampler::new(&weights).map(Arc::new)).transpose()?;
        Ok(Dataset { weighted_sampler, ..dataset })
    })
}

async fn by_sample(
    entries: &[Entry],
    args: &Arguments,
    storage: &dyn Storage,
) -> Result<Vec<Vec<f64>>> {
    let mut factors = Vec::new();
    if let Some(weights) = args.constant("sample_weights") {
        check_count("sample_weights", weights, entries.len(), "samples")?;
        factors.push(weights.to_vec());
    }
    if let Some(path) = args.path("weights_file") {
        let file = read_file(storage, path.to_owned()).await?;
        let weights = text_of(&file.bytes).and_then(|text| listed(entries, &text));
        factors.push(weights.map_err(|error| error.in_file(path))?);
    }
    Ok(factors)
}

fn check_count(name: &str, weights: &[f64], count: usize, things: &str) -> Result<()> {
    if weights.len() != count {
        fail!("`{name}` has {} weights for {count} {things}; give one for each", weights.len());
    }
    Ok(())
}

/// The distinct classes in an image, or just `None` if it has no objects.
fn classes_of(entry: &Entry) -> Vec<Option<i64>> {
    let mut classes: Vec<_> = entry.classes().map(Some).collect();
    classes.sort_unstable();
    classes.dedup();
    if classes.is_empty() { vec![None] } else { classes }
}

/// Each sample's weight by class. An image with several classes takes the largest weight.
fn by_class(dataset: &Dataset, args: &Arguments) -> Result<Option<Vec<f64>>> {
    let given = args.constant("class_weights");
    let balance = args.is_true("balance_classes");
    if given.is_none() && !balance {
        return Ok(None);
    }
    dataset.refuse_errors_in(&[Field::Class])?;
    if let Some(weights) = given {
        check_count("class_weights", weights, dataset.vocabulary.categories.len(), "classes")?;
    }
    let mut counts: HashMap<Option<i64>, f64> = HashMap::new();
    for class in dataset.entries.iter().flat_map(classes_of) {
        *counts.entry(class).or_default() += 1.0;
    }
    let weigh = |entry: &Entry| {
        classes_of(entry).into_iter().try_fold(0.0, |most: f64, class| {
            let mut weight = 1.0;
            if let Some((weights, class)) = given.zip(class) {
                let Some(&own) = usize::try_from(class).ok().and_then(|at| weights.get(at)) else {
                    fail!(
                        "{} has the label {class}, for which `class_weights` has no place; use \
                         `weights_file` instead",
                        entry.path.escaped()
                    )
                };
                weight = own;
            }
            let count = counts.get(&class).copied().filter(|_| balance).unwrap_or(1.0);
            Ok(most.max(weight / count))
        })
    };
    dataset.entries.iter().map(weigh).collect::<Result<_>>().map(Some)
}

/// Normalises Windows' backslashes and the leading `./` of `find .`.
fn plain(path: &str) -> String {
    path.replace('\\', "/").trim_start_matches("./").to_owned()
}

fn listed(entries: &[Entry], text: &str) -> Result<Vec<f64>> {
    // By path: the weight, and its line number until a sample matches it.
    let mut by_path = HashMap::new();
    for (number, line) in lines(text) {
        let is_weight = |(_, weight): &(&str, f64)| (0.0..=f32::MAX.into()).contains(weight);
        let Some((path, weight)) = list::split_line(line).filter(is_weight) else {
            fail!("line {number}: write it as `path weight`, with a weight of 0 or more")
        };
        let earlier = by_path.insert(plain(path), (weight, Some(number)));
        if let Some((other, Some(first))) = earlier.filter(|&(other, _)| other != weight) {
            fail!("line {number}: {path:?} has the weight {other} on line {first}; remove one");
        }
    }
    if by_path.is_empty() {
        fail!("it is empty; write a path and a weight on each line, or remove `weights_file`");
    }
    let take = |entry: &Entry| {
        by_path.get_mut(&plain(&entry.source())).map_or(1.0, |(weight, line)| {
            *line = None;
            *weight
        })
    };
    let weights = entries.iter().map(take).collect();
    let unused = by_path.iter().filter_map(|(path, (_, line))| Some(((*line)?, path))).min();
    if let Some((number, path)) = unused {
        let first = entries.first().map(Entry::source).unwrap_or_default();
        fail!("line {number}: no sample is called {path:?}; their names are like {first:?}");
    }
    Ok(weights)
}
