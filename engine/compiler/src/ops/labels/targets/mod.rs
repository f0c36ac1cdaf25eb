//! Annotations to tensors.

mod outlines;

use super::*;
use crate::schema::Category;
use pasteup_ir::annotation::{Annotations, Bounds, Instance, Layer, OrientedBox};
use pasteup_ir::error::{Error, fail};
use pasteup_ir::tensor::{DType, Extent, Layout, Tensor, TensorInfo};

const PORTS: &[Port] = &[
    Port::numbers("boxes", "F32, N×4: each instance's box."),
    Port::numbers("classes", "I64, N: each instance's class, from 0."),
    Port::numbers("category_ids", "I64, N: the ids that the label file has."),
    Port::numbers("is_crowd", "U8, N: 1 for a crowd."),
    Port::numbers(
        "keypoints",
        "F32, N×K×3: x, y and visibility. One that is out of sight is all 0.",
    ),
    Port::numbers("masks", "U8, N×H×W: 1 where the instance is seen."),
    Port::numbers("class_weights", "F32, one a class: the soft label after mixing and smoothing."),
    Port {
        name: Layer::SEGMENTATION,
        summary: "H×W: each pixel's class, or `ignore_index` where it was filled.",
        carries: Carries::Image,
    },
    Port::numbers(
        "image_id",
        "I64: the label file's id for the image, or else its place in the data set.",
    ),
    Port::numbers("source_size", "I32: the height and width of the image as it was decoded."),
    Port::numbers(
        "source_from_output",
        "F32, 3×3: takes (x, y, 1) here to the image as it was decoded.",
    ),
    Port::numbers(
        "oriented_boxes",
        "F32, N×5: the least rectangle around each instance, as centre x, centre y, width, height and angle in radians.",
    ),
    Port::numbers(
        "polygons",
        "F32, N×P×2: each instance's outline as one polygon. The shorter ones repeat their last corner.",
    ),
    Port::numbers(
        "instance_map",
        "I32, H×W: each pixel's row, counted from 1, or 0 for none. The smaller instance is on top.",
    ),
];

/// An attached image may have one of these names, and then comes out in that port's place.
pub(in crate::ops) const REPLACEABLE_PORTS: &[&str] =
    &["oriented_boxes", "polygons", "instance_map"];

pub static TARGETS: Operator = Operator {
    schema: Schema {
        name: "Targets",
        summary: "Turns the annotations that ride with an image into tensors.",
        details: "The ports with one row an instance have them in the same order. Each attached image \
            comes out on a port of its name. Only the ports that are used are made.",
        category: Category::Labels,
        groups: &[&[
            IMAGE_INPUT,
            Param::choice("box_format", &["Xyxy", "Xywh", "Cxcywh"])
                .about("Corners; a corner and the size; or the centre and the size.")
                .default("Xyxy")
                .fixed(),
            Param::bool("normalize")
                .about("Whether boxes, keypoints and polygons are fractions of the image, not pixels.")
                .default("false")
                .fixed(),
            Param::bool("keep_crowds")
                .about("Whether crowds get rows too. It must be set for a data set whose crowds may be ordinary objects.")
                .default("false")
                .fixed(),
            Param::int("mask_stride")
                .about("How many times smaller the sides of `masks` and `instance_map` are, rounded up.")
                .default("1")
                .range(1.0, 64.0)
                .fixed(),
            Param::float("label_smoothing")
                .about("The fraction of `class_weights` that is spread over all classes.")
                .default("0")
                .range(0.0, 1.0),
        ]],
        ports: PORTS,
        starter: &[],
    },
    role: Role::Host,
    check,
    plan,
};

/// Whether a port has the same shape for all samples, though that shape depends on the data set.
pub fn has_one_shape(operator: &Schema, port: &str) -> bool {
    operator.name == TARGETS.schema.name && port == "class_weights"
}

fn check(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    let stride = cx.args.constant("mask_stride").map_or(1, |stride| stride[0] as usize).max(1);
    let [height, width, _] = cx.input().sides().map(|side| side.map(|side| side.div_ceil(stride)));
    let array = |dtype, shape: &[Option<usize>]| WireType {
        shape: Some(shape.into()),
        ..WireType::scalar(dtype)
    };
    let mut types: Ports<WireType> = smallvec::smallvec![
        array(DType::F32, &[None, Some(4)]),
        array(DType::I64, &[None]),
        array(DType::I64, &[None]),
        array(DType::U8, &[None]),
        array(DType::F32, &[None, None, Some(3)]),
        array(DType::U8, &[None, height, width]),
        array(DType::F32, &[None]),
        WireType::image(None, Some(Layout::Hw), [None; 3]),
        array(DType::I64, &[]),
        array(DType::I32, &[Some(2)]),
        array(DType::F32, &[Some(3), Some(3)]),
        array(DType::F32, &[None, Some(5)]),
        array(DType::F32, &[None, None, Some(2)]),
        array(DType::I32, &[height, width]),
    ];
    for (name, carried) in cx.attached {
        if let Some(own) = PORTS.iter().position(|port| port.name == name) {
            types[own] = carried.clone();
        }
    }
    types.extend(cx.attached.iter().map(|(_, carried)| carried.clone()));
    Ok(types)
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, info) = cx.image()?;
    let Some(annotations) = image.annotations.as_deref() else {
        fail!(
            "the image has no annotations; they come from FileReader, CocoReader, YoloReader or VocReader"
        );
    };
    let keeps_crowds = cx.flag("keep_crowds")?;
    let rows: Vec<&Instance> = annotations
        .instances
        .iter()
        .filter(|instance| keeps_crowds || !instance.is_crowd)
        .collect();
    let mut ports = Ports::new();
    for (name, &wanted) in cx.ports.iter().zip(cx.wanted) {
        if !wanted {
            ports.push(PortValue::Absent);
        } else if let Some(layer) = annotations.layer(name) {
            ports.push(PlannedTensor { job: layer.job, annotations: None }.into());
        } else if let Some(tensor) = tensor(cx, name, annotations, &rows, info.extent())? {
            ports.push(cx.emit_tensor(tensor)?);
        } else {
            fail!(
                "the image has no `{name}`; a reader's `mask_root` gives a segmentation, and Attach the rest"
            );
        }
    }
    Ok(ports)
}

/// A port's values, unless the port is that of an attached image.
fn tensor(
    cx: &LowerContext<'_>,
    port: &str,
    annotations: &Annotations,
    rows: &[&Instance],
    size: Extent,
) -> Result<Option<Tensor>> {
    let [across, down] =
        if cx.flag("normalize")? { [size.width as f64, size.height as f64] } else { [1.0; 2] };
    let numbers = |dtype, shape: &[usize], values: Vec<f64>| {
        Tensor::from_numbers(TensorInfo::plain(dtype, shape), values.into_iter())
    };
    let ids = |shape: &[usize], values: Vec<i64>| {
        Tensor::from_vec(TensorInfo::plain(DType::I64, shape), values)
    };
    let (count, vocabulary) = (rows.len(), &annotations.vocabulary);
    Ok(Some(match port {
        "boxes" => {
            let format = cx.choice("box_format")?;
            let boxes =
                rows.iter().flat_map(|instance| write_box(instance.outline.bounds(), format));
            numbers(
                DType::F32,
                &[count, 4],
                boxes
                    .zip([across, down].into_iter().cycle())
                    .map(|(value, unit)| value / unit)
                    .collect(),
            )
        }
        "classes" => ids(&[count], rows.iter().map(|instance| instance.class.into()).collect()),
        "category_ids" => {
            let id = |instance: &&Instance| {
                vocabulary
                    .categories
                    .get(instance.class as usize)
                    .map_or(-1, |category| category.id)
            };
            ids(&[count], rows.iter().map(id).collect())
        }
        "is_crowd" => numbers(
            DType::U8,
            &[count],
            rows.iter().map(|instance| instance.is_crowd.into()).collect(),
        ),
        "keypoints" => {
            annotations.check_keypoint_sides()?;
            let each = vocabulary.keypoints.len();
            let keypoints = rows.iter().flat_map(|instance| {
                (0..each).map(|at| instance.keypoints.get(at).copied().unwrap_or_default())
            });
            let values = keypoints.flat_map(|keypoint| {
                [
                    f64::from(keypoint.point[0]) / across,
                    f64::from(keypoint.point[1]) / down,
                    keypoint.visibility.into(),
                ]
            });
            numbers(DType::F32, &[count, each, 3], values.collect())
        }
        "oriented_boxes" => {
            let values = rows.iter().flat_map(|instance| {
                let OrientedBox { centre: [x, y], width, height, angle } =
                    instance.shape().oriented_box();
                [x / across, y / down, width / across, height / down, angle]
            });
            numbers(DType::F32, &[count, 5], values.collect())
        }
        "polygons" => outlines::polygons(rows, [across, down])?,
        "masks" => outlines::masks(rows, size, cx.number("mask_stride")? as usize)?,
        "instance_map" => outlines::instance_map(rows, size, cx.number("mask_stride")? as usize)?,
        "class_weights" => {
            if annotations.regions.is_empty() {
                fail!(
                    "`class_weights` needs a class for the whole image, which only FileReader and WebDatasetReader give"
                );
            }
            if annotations.regions.iter().any(|region| region.is_foreign) {
                return Err(Error::fatal(
                    "the image is mixed from data sets with different classes, so it has no \
                     `class_weights`; give their readers the same `classes`, or take one's port `label`",
                ));
            }
            let classes = vocabulary.categories.len();
            let mut labels = annotations.regions.iter().map(|region| region.class);
            if let Some(label) = labels.find(|&label| label < 0 || label as usize >= classes) {
                fail!(
                    "the label {label} has no place among the {classes} `class_weights`; number the \
                     classes from 0, or take the reader's port `label`"
                );
            }
            let (weights, smoothing) = (annotations.class_weights(), cx.number("label_smoothing")?);
            let spread = smoothing / weights.len() as f64;
            numbers(
                DType::F32,
                &[weights.len()],
                weights.iter().map(|weight| weight * (1.0 - smoothing) + spread).collect(),
            )
        }
        "image_id" => ids(&[], vec![annotations.origin.image_id]),
        "source_size" => {
            numbers(DType::I32, &[2], annotations.origin.size.map(|side| side as f64).into())
        }
        "source_from_output" => {
            numbers(DType::F32, &[3, 3], annotations.origin.source_from_output.0.concat())
        }
        _ => return Ok(None),
    }))
}

fn write_box(Bounds { min, max }: Bounds, format: &str) -> [f64; 4] {
    let ([x0, y0], [x1, y1]) = (min.map(f64::from), max.map(f64::from));
    match format {
        "Xywh" => [x0, y0, x1 - x0, y1 - y0],
        "Cxcywh" => [(x0 + x1) / 2.0, (y0 + y1) / 2.0, x1 - x0, y1 - y0],
        _ => [x0, y0, x1, y1],
    }
}
