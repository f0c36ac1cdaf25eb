//! The readers' arguments for semantic masks, and pairing each image with its mask.

use crate::argument::{Arguments, Expr};
use crate::ops::{CheckContext, CheckError};
use crate::schema::{Arity, Param};
use pasteup_data::files::images_under;
use pasteup_data::pairing::{Naming, pair_or_invalidate};
use pasteup_data::parallel_open::read_each_in_parallel;
use pasteup_data::windows::with_window;
use pasteup_data::{Dataset, Entry, Storage};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::escape::Escape;
use pasteup_ir::primitive::{Coding, MaskFormat};
use pasteup_ir::tensor::{DType, Element, with_element};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Arguments are F64, which holds every whole number up to here.
const MAX_VALUE: f64 = ((1u64 << 53) - 1) as f64;

/// How many masks are searched for a class at start-up before the set is taken to have none.
const MAX_SEARCHED: usize = 2048;
/// Fewer masks are searched if they are vast.
const MAX_SEARCHED_PIXELS: u64 = 1 << 33;

const fn mask_value(name: &'static str) -> Param {
    Param::int(name).range(-MAX_VALUE, MAX_VALUE).slider(0.0, 255.0).fixed().advanced()
}

pub const PARAMS: &[Param] = &[
    Param::folder("mask_root").about(
        "A folder with a semantic mask for each image, at the same relative path but for the \
         suffix. Targets gives it as `segmentation`.",
    ),
    Param::text("mask_name", &[])
        .about(
            "The end of an image's stem, and what replaces it in its mask's, as in \
             `[\"_leftImg8bit\", \"_gtFine_labelIds\"]` or `[\"\", \"_mask\"]`.",
        )
        .arity(Arity::List)
        .advanced(),
    Param::choice("mask_dtype", &["U8", "U16", "I32", "I64"])
        .about("The masks' type. A value that it can't hold is an error.")
        .default("U8")
        .fixed()
        .advanced(),
    Param::int("mask_colors")
        .about("For colour-coded masks, each class's `[red, green, blue]`. Another colour is an error.")
        .arity(Arity::Any)
        .range(0.0, 255.0)
        .fixed()
        .advanced(),
    Param::int("mask_threshold")
        .about("For masks of two classes, such as JPEG files: the grey level from which a pixel is 1, not 0.")
        .range(1.0, 255.0)
        .fixed()
        .advanced(),
    mask_value("ignore_index").about(
        "A mask's value where the image is padded. Without it, 255 in `U8`, 65535 in `U16`, and -100 \
         in a signed type.",
    ),
    mask_value("label_map")
        .about("Values to replace in the masks, after `mask_colors` or `mask_threshold`. The others stay.")
        .arity(Arity::Pairs(["from", "to"])),
];

pub fn check(cx: &CheckContext<'_>) -> Result<(), CheckError> {
    cx.exclusive(&[&["mask_colors"], &["mask_threshold"]])?;
    if cx.args.given("mask_name") && cx.args.texts("mask_name").len() != 2 {
        return CheckError::argument(
            "mask_name",
            "give two texts: the end of an image's stem, which may be \"\", and that of its mask's",
        );
    }
    format(cx.args).map(drop).or_else(|(name, message)| CheckError::argument(name, message))
}

fn dtype(args: &Arguments) -> DType {
    args.constant_choice("mask_dtype").and_then(DType::from_name).unwrap_or(DType::U8)
}

/// The `ignore_index` argument. In a wide type 255 is an ordinary class, so the default is ADE20K's
/// for U16, and PyTorch's for signed types.
pub fn ignore_index(args: &Arguments) -> f64 {
    match (args.constant("ignore_index"), dtype(args)) {
        (Some(&[index]), _) => index,
        (_, DType::U8) => 255.0,
        (_, DType::U16) => 65535.0,
        _ => -100.0,
    }
}

/// Reads the mask arguments. An error is the name of the argument at fault, and a message.
fn format(args: &Arguments) -> Result<MaskFormat, (&'static str, String)> {
    let dtype = dtype(args);
    let held = |name, value: f64| {
        let message = || format!("{dtype} can't hold {value}; set `mask_dtype` to a type that can");
        dtype.holds(value).then_some(value as i64).ok_or_else(|| (name, message()))
    };
    let mut label_map = BTreeMap::new();
    for &[from, to] in args.constant("label_map").unwrap_or_default().as_chunks().0 {
        let to = held("label_map", to)?;
        if label_map.insert(from as i64, to).is_some_and(|earlier| earlier != to) {
            return Err(("label_map", format!("it replaces {from} twice; remove one pair")));
        }
    }
    let coding = match (args.expr("mask_colors"), args.constant("mask_threshold")) {
        (Some(Expr::Constant(colors)), _) => {
            classes_by_color(&colors.shape, &colors.values).map_err(|why| ("mask_colors", why))?
        }
        (_, Some(&[level])) => Coding::Threshold(level as u8),
        _ => Coding::Indices,
    };
    let ignore_index = held("ignore_index", ignore_index(args))?;
    Ok(MaskFormat { dtype, ignore_index, coding, label_map })
}

fn classes_by_color(shape: &[usize], channels: &[f64]) -> Result<Coding, String> {
    if !matches!(shape, [_, 3]) {
        return Err(
            "expected a colour for each class, as in [[0, 0, 0], [128, 64, 128]]".to_owned()
        );
    }
    let mut classes = BTreeMap::new();
    for (class, color) in (0..).zip(channels.as_chunks().0) {
        let color: [u8; 3] = color.map(|level: f64| level as u8);
        if classes.insert(color, class).is_some() {
            return Err(format!("it has {color:?} twice; give each class its own colour"));
        }
    }
    Ok(Coding::Colors(classes))
}

/// Gives each entry its file in `mask_root`, if that is set.
pub async fn with_masks(
    mut dataset: Dataset,
    args: &Arguments,
    storage: &dyn Storage,
) -> Result<Dataset> {
    let Some(root) = args.path("mask_root") else { return Ok(dataset) };
    let masks = images_under(storage, root).await?;
    let masks: Vec<Entry> = masks.into_iter().map(|mask| Entry::new(mask, 0)).collect();
    let naming = match args.texts("mask_name") {
        [image, mask] => Naming::MaskName { image, mask },
        _ => Naming::Mask,
    };
    if root == dataset.root && args.given("mask_name") {
        leave_out_masks(&mut dataset, naming);
    }
    let partners = pair_or_invalidate(&mut dataset, &masks, root, naming);
    for (entry, mask) in dataset.entries.iter_mut().zip(partners) {
        entry.mask = mask.map(|mask| root.join(&masks[mask].path).into());
    }
    let format = Arc::new(format(args).or_else(|(_, message)| fail!("{message}"))?);
    let values = first_values(&dataset, &format, storage).await?;
    let ignores_by_default = !args.given("ignore_index")
        && !format.label_map.iter().any(|(from, to)| [from, to].contains(&&format.ignore_index));
    dataset.notes.extend(check_mask_values(&values, &format, ignores_by_default, root)?);
    Ok(Dataset { mask_format: Some(format), ..dataset })
}

/// Removes the masks that lie beside their images, and so were listed as images too.
fn leave_out_masks(dataset: &mut Dataset, naming: Naming<'_>) {
    let renamed = |entry: &Entry| naming.partner_stem(entry).filter(|stem| *stem != entry.stem());
    let masks: HashSet<_> = dataset.entries.iter().filter_map(renamed).collect();
    dataset.entries.retain(|entry| !masks.contains(&entry.stem()));
}

/// Collects the values of masks sampled across the data set, until one has a class other than 0.
/// That is usually the first. An unreadable mask is left for the run to report.
async fn first_values(
    dataset: &Dataset,
    format: &Arc<MaskFormat>,
    storage: &dyn Storage,
) -> Result<BTreeSet<i64>> {
    let pixels = AtomicU64::new(0);
    let values_in = async |path: &Path| -> Result<BTreeSet<i64>> {
        let file = dataset.read_loose(storage, path.to_owned(), None).await?;
        let (whole, mut values) =
            (pasteup_codec::mask::job(format, &file, false)?, BTreeSet::new());
        for band in pasteup_codec::windows::bands(&whole) {
            let job = with_window(storage, &band).await?;
            let bytes = pasteup_codec::mask::classes(format, &job)?;
            pixels.fetch_add((bytes.len() / format.dtype.size()) as u64, Relaxed);
            with_element!(format.dtype, T => {
                let mut runs = bytemuck::pod_collect_to_vec::<u8, T>(&bytes);
                runs.dedup();
                values.extend(runs.into_iter().map(Element::convert::<i64>));
            });
            if has_class(&values, format) {
                break;
            }
        }
        Ok(values)
    };
    let masks = dataset.entries.iter().filter_map(|entry| entry.mask.as_deref());
    let mut masks = masks.step_by(dataset.entries.len().div_ceil(MAX_SEARCHED).max(1));
    let (mut values, mut count) = (BTreeSet::new(), 1);
    while !has_class(&values, format) && pixels.load(Relaxed) < MAX_SEARCHED_PIXELS {
        let group: Vec<&Path> = masks.by_ref().take(count).collect();
        let found =
            read_each_in_parallel(group, async |path| Ok(values_in(path).await.ok())).await?;
        // Stops at the end of the set, or if no mask of a group is readable.
        if found.iter().all(Option::is_none) && count > 1 {
            break;
        }
        values.extend(found.into_iter().flatten().flatten());
        count *= 4;
    }
    Ok(values)
}

fn has_class(values: &BTreeSet<i64>, format: &MaskFormat) -> bool {
    values.iter().any(|&value| value != 0 && value != format.ignore_index)
}

/// Fails on masks that have no class to learn, and warns if 255 may be meant as `ignore_index`.
fn check_mask_values(
    values: &BTreeSet<i64>,
    format: &MaskFormat,
    ignores_by_default: bool,
    root: &Path,
) -> Result<Option<String>> {
    let (root, ignored) = (root.escaped(), format.ignore_index);
    if ignores_by_default && values.contains(&ignored) && !has_class(values, format) {
        fail!(
            "the masks in {root} hold no class but 0 and {ignored}, and {ignored} is `ignore_index`, \
             which a loss ignores; if it is the foreground, set `label_map: [[{ignored}, 1]]`, \
             and if not, `ignore_index: {ignored}`"
        );
    }
    if let Coding::Threshold(level) = format.coding
        && values.iter().eq([&0])
        && format.label_map.is_empty()
    {
        fail!("no mask in {root} reaches the grey level {level}; lower `mask_threshold`");
    }
    Ok((ignores_by_default && ignored != 255 && values.last() == Some(&255)).then(|| {
        format!(
            "the masks in {root} reach 255, which is a class, as `ignore_index` is {ignored} in {}; \
             if it stands for no class, set `ignore_index: 255`",
            format.dtype
        )
    }))
}
