//! Random chains of operators over painted scenes: the labels must be where the pixels are.
//!
//! An object's red level is its category's id, and green marks its keypoints.

use super::READ_COCO;
use crate::support::*;
use pasteup_ir::annotation::Instance;
use std::f64::consts::TAU;

const SIDE: usize = 96;
const SCENES: usize = 6;
const CHAINS: u64 = 150;
/// From an object's centre: the nose, the left hand and the right hand.
const KEYPOINTS: [[f64; 2]; 3] = [[0.0, -6.0], [-6.0, 4.0], [6.0, 4.0]];

/// Counts crossings, where the engine sums windings along rows.
fn is_inside(polygon: &[[f64; 2]], [x, y]: [f64; 2]) -> bool {
    let crosses = |(a, b): (&[f64; 2], &[f64; 2])| {
        (a[0] > x) != (b[0] > x) && y < a[1] + (x - a[0]) / (b[0] - a[0]) * (b[1] - a[1])
    };
    polygon.iter().zip(polygon.iter().cycle().skip(1)).filter(|&edge| crosses(edge)).count() % 2
        == 1
}

fn painted_scenes() -> Folder {
    let (folder, mut rng) = (Folder::new(), TestRng::new(5));
    let (mut images, mut categories, mut annotations) = (Vec::new(), Vec::new(), Vec::new());
    for scene in 0..SCENES {
        let mut image = image::RgbImage::new(SIDE as u32, SIDE as u32);
        for quarter in 0..4 {
            let id = 1 + scene * 4 + quarter;
            let centre = [quarter % 2, quarter / 2]
                .map(|half| (24 + 48 * half) as f64 + rng.between(-20, 20) as f64 / 10.0);
            let corner = |step: usize| {
                let (angle, radius) =
                    (step as f64 * TAU / 14.0, rng.between(150, 210) as f64 / 10.0);
                [centre[0] + radius * angle.cos(), centre[1] + radius * angle.sin()]
            };
            let polygon: Vec<[f64; 2]> = (0..14).map(corner).collect();
            let keypoints = KEYPOINTS.map(|[x, y]| [centre[0] + x, centre[1] + y, 2.0]);
            for (x, y, pixel) in image.enumerate_pixels_mut() {
                let point = [f64::from(x) + 0.5, f64::from(y) + 0.5];
                if is_inside(&polygon, point) {
                    let mark = keypoints
                        .iter()
                        .position(|k| (k[0] - point[0]).hypot(k[1] - point[1]) < 4.0);
                    pixel.0 = [id as u8, mark.map_or(0, |mark| mark as u8 + 1), 0];
                }
            }
            categories.push(format!(r#"{{"id": {id}, "name": "{id}", "keypoints": ["nose", "left_hand", "right_hand"]}}"#));
            annotations.push(format!(
                r#"{{"id": {id}, "image_id": {scene}, "category_id": {id}, "bbox": [0, 0, 1, 1], "segmentation": [{:?}], "keypoints": {:?}}}"#,
                polygon.concat(),
                keypoints.concat()
            ));
        }
        image.save(folder.path().join(format!("{scene}.png"))).unwrap();
        images.push(format!(
            r#"{{"id": {scene}, "file_name": "{scene}.png", "height": {SIDE}, "width": {SIDE}}}"#
        ));
    }
    let [images, categories, annotations] =
        [images, categories, annotations].map(|list| list.join(","));
    folder.write("instances.json", format!(r#"{{"images": [{images}], "categories": [{categories}], "annotations": [{annotations}]}}"#));
    folder
}

/// A node without its input, which gives an image of about the scenes' size, and the most that it
/// magnifies if it resamples.
fn step(rng: &mut TestRng) -> (String, Option<f64>) {
    let partners = rng.pick(&["Batch", "Reversed", "Dataset"]);
    let nearest = "interp_type: Nearest";
    let warp = format!("{nearest}, size: [{SIDE}, {SIDE}], fill_value: 0");
    let anywhere = "[Integer(-30, 70), Integer(-30, 70)]";
    let steps = [
        ("Flip(horizontal: Coin(0.5), vertical: Coin(0.5)".to_owned(), None),
        ("Crop(crop: [Integer(80, 110), Integer(80, 110)], crop_pos_x: Uniform(0, 1), out_of_bounds_policy: Pad".to_owned(), None),
        ("CropMirrorNormalize(mirror: Coin(0.5), dtype: U8, output_layout: \"HWC\"".to_owned(), None),
        ("Pad(axis_names: \"HW\", shape: [104, 110]".to_owned(), None),
        ("RandomBBoxCrop(crop_shape: [80, 84], bbox_prune_threshold: 0".to_owned(), None),
        (format!("MultiPaste(in_ids: [Integer(0, 5), Integer(0, 5), Integer(0, 5)], in_anchors: [[0, 0], {anywhere}, [9, 9]], shapes: [[96, 96], [50, 40], [30, 70]], out_anchors: [[0, 0], {anywhere}, {anywhere}]"), None),
        (format!("Mosaic(size: [52, 48], fill_value: 0, grid: {}, partners: {partners}", rng.between(2, 3)), None),
        (format!("CutMix(partners: {partners}"), None),
        (format!("CopyPaste(partners: {partners}"), Some(1.0)),
        (format!("Resize(size: [Integer(80, 96), Choice([-90, 83])], {nearest}"), Some(1.2)),
        (format!("RandomResizedCrop(size: 80, random_area: [0.7, 1], {nearest}"), Some(1.4)),
        (format!("Letterbox(size: [90, 104], fill_value: 0, {nearest}"), Some(1.3)),
        (format!("Rotate(angle: Uniform(-180, 180), {warp}"), Some(1.42)),
        (format!("WarpAffine(matrix: [[-1, 0.2, 90], [0.1, 1.1, -8]], {warp}"), Some(1.25)),
        (format!("RandomAffine(degrees: 15, translate: 0.2, scale: 0.2, shear: 5, {warp}"), Some(1.6)),
        ("RandAugment(num_ops: 1, ops: [ShearX, ShearY, TranslateX, TranslateY, Rotate]".to_owned(), Some(1.42)),
        ("Slice(start: [Integer(-9, 9), 4], shape: [90, 99], out_of_bounds_policy: Pad".to_owned(), None),
        ("Transpose(perm: [1, 0, 2], output_layout: \"HWC\"".to_owned(), None),
        (format!("ElasticTransform(alpha: Uniform(50, 500), sigma: 8, {nearest}"), Some(1.5)),
        (format!("GridDistortion(num_steps: 4, {nearest}"), Some(1.6)),
        (format!("Perspective(distortion_scale: 0.3, {warp}"), Some(1.5)),
    ];
    rng.pick(&steps)
}

/// The nodes of a chain that ends in `x`, and how many pixels its labels may be off.
fn chain(rng: &mut TestRng) -> (String, usize) {
    let mut nodes = format!(
        r#"{READ_COCO}, "0": Attach(input: From("photo"), other: From("photo"), name: "twin")"#
    );
    // Painting the scene is the first sampling.
    let mut slack = 0.5;
    let len = 1 + rng.below(4);
    for index in 1..=len {
        let (node, magnification) = step(rng);
        let id = if index == len { "x".to_owned() } else { index.to_string() };
        nodes += &format!(r#", "{id}": {node}, input: From("{}"))"#, index - 1);
        slack = magnification.map_or(slack, |factor| slack * factor + 0.5);
    }
    (nodes + r#", "t": Targets(input: From("x"))"#, slack.ceil() as usize)
}

struct Sample<'a> {
    image: &'a TestImage,
    slack: usize,
    case: &'a str,
}

impl Sample<'_> {
    fn near(&self, y: usize, x: usize) -> impl Iterator<Item = (usize, usize)> {
        let range =
            |at: usize, len: usize| at.saturating_sub(self.slack)..(at + self.slack + 1).min(len);
        let columns = range(x, self.image.size[1]);
        range(y, self.image.size[0]).flat_map(move |y| columns.clone().map(move |x| (y, x)))
    }

    /// Painted in order, the masks give the image, except within the slack of an object's edge.
    fn check_masks(&self, masks: &[f64], ids: &[f64]) {
        let [height, width, _] = self.image.size;
        let mut labelled = vec![0.0; height * width];
        for (mask, &id) in masks.chunks(height * width).zip(ids) {
            labelled
                .iter_mut()
                .zip(mask)
                .filter(|(_, on)| **on == 1.0)
                .for_each(|(pixel, _)| *pixel = id);
        }
        let is_inner = |at: usize, len: usize| (self.slack..len - self.slack).contains(&at);
        let inner = (0..height * width)
            .map(|at| (at / width, at % width))
            .filter(|&(y, x)| is_inner(y, height) && is_inner(x, width));
        for (y, x) in inner.filter(|&(y, x)| labelled[y * width + x] != self.image.at(y, x, 0)) {
            let (label, level) = (labelled[y * width + x], self.image.at(y, x, 0));
            let label_changes = self.near(y, x).any(|(y, x)| labelled[y * width + x] != label);
            let level_changes = self.near(y, x).any(|(y, x)| self.image.at(y, x, 0) != level);
            assert!(
                label_changes || level_changes,
                "({y}, {x}) is {level}, labelled {label}: {}",
                self.case
            );
        }
    }

    /// A box holds its mask, and each side of an uncut object's box touches its pixels.
    fn check_box(&self, bounds: &[f64], mask: &[f64], id: f64, instance: &Instance) {
        let [height, width, _] = self.image.size;
        let centres =
            || (0..height * width).map(|at| [(at % width) as f64 + 0.5, (at / width) as f64 + 0.5]);
        let within = |point: [f64; 2], slack: f64| {
            (0..2).all(|axis| {
                (bounds[axis] - slack..=bounds[axis + 2] + slack).contains(&point[axis])
            })
        };
        assert!(
            bounds[0] >= 0.0
                && bounds[1] >= 0.0
                && bounds[2] <= width as f64
                && bounds[3] <= height as f64,
            "{}",
            self.case
        );
        assert!(
            centres().zip(mask).all(|(point, &on)| on == 0.0 || within(point, 1e-3)),
            "{}",
            self.case
        );
        if instance.visibility > 0.9999 {
            let reach = self.slack as f64 + 1.5;
            let own: Vec<_> = centres()
                .filter(|&p| {
                    within(p, reach) && self.image.at(p[1] as usize, p[0] as usize, 0) == id
                })
                .collect();
            for side in 0..4 {
                assert!(
                    own.iter().any(|point| (point[side % 2] - bounds[side]).abs() <= reach),
                    "side {side} of {bounds:?}: {}",
                    self.case
                );
            }
        }
    }

    /// Gives the number that are visible.
    fn check_keypoints(&self, keypoints: &[[f64; 3]], id: f64) -> usize {
        let visible: Vec<_> =
            keypoints.iter().enumerate().filter(|(_, keypoint)| keypoint[2] > 0.0).collect();
        for &(index, &[x, y, _]) in &visible {
            let is_mark = |(y, x)| {
                self.image.at(y, x, 0) == id
                    && self.image.at(y, x, 1) > 0.0
                    && (self.image.at(y, x, 1) == 1.0) == (index == 0)
            };
            assert!(
                self.near(y as usize, x as usize).any(is_mark),
                "keypoint {index} at ({y}, {x}): {}",
                self.case
            );
        }
        if let [(_, nose), (_, left), (_, right)] = visible[..] {
            let turn = (left[0] - nose[0]) * (right[1] - nose[1])
                - (left[1] - nose[1]) * (right[0] - nose[0]);
            assert!(turn < 0.0, "the hands are swapped: {}", self.case);
        }
        visible.len()
    }
}

#[test]
fn boxes_masks_and_keypoints_are_where_the_pixels_are() {
    let folder = painted_scenes();
    let ports = ["x", "t.twin", "t.boxes", "t.masks", "t.keypoints", "t.category_ids"];
    for backend in backends() {
        let (mut instances, mut keypoints) = (0, 0);
        for seed in 0..CHAINS {
            let (nodes, slack) = chain(&mut TestRng::new(seed));
            let batches = run(
                &folder.graph(&nodes, &ports),
                on(backend).batch_size(SCENES).seed(seed).annotated(),
            );
            for (slot, image) in test_images(&batches, "x").iter().enumerate() {
                let case = &format!("sample {slot} of seed {seed} on {backend}, {nodes}");
                let [_, twin, boxes, masks, points, ids] =
                    ports.map(|port| values(&batches[0].output(port).unwrap()[slot]));
                assert!(twin == values(&image.tensor()), "the attached twin differs: {case}");
                let sample = Sample { image, slack, case };
                sample.check_masks(&masks, &ids);
                for (row, instance) in
                    batches[0].annotations("x", slot).unwrap().instances.iter().enumerate()
                {
                    let area = image.size[0] * image.size[1];
                    sample.check_box(
                        &boxes[row * 4..][..4],
                        &masks[row * area..][..area],
                        ids[row],
                        instance,
                    );
                    keypoints +=
                        sample.check_keypoints(&points.as_chunks().0[row * 3..][..3], ids[row]);
                    instances += 1;
                }
            }
        }
        assert!(
            instances > 2000 && keypoints > 5000,
            "{instances} instances, {keypoints} keypoints"
        );
    }
}
