//! Annotations, drawn over their image.

use super::color::Color;
use super::geometry::{Frame, Placement};
use super::shape::{BitmapId, Drawing, Pen, Shape, WHOLE};
use pasteup_ir::annotation::{Instance, Outline, Vocabulary};
use pasteup_runtime::preview::PreviewAnnotations;
use std::collections::HashMap;

/// An image narrower than this gets thinner lines and smaller names.
const SMALL: f32 = 260.0;
/// On an image smaller than this, names and keypoints would cover the objects.
const TINY: f32 = 72.0;
const SHOWN_FRACTIONS: usize = 4;

pub fn class_name(vocabulary: &Vocabulary, class: u32) -> String {
    let name = vocabulary.categories.get(class as usize).map(|category| &category.name);
    name.filter(|name| !name.is_empty()).cloned().unwrap_or_else(|| format!("class {class}"))
}

/// Formats a fraction as a percentage. Only exactly 0 and 1 read as 0% and 100%.
pub fn percent(fraction: f64) -> String {
    match (fraction * 100.0).round() {
        0.0 if fraction > 0.0 => "<1%".to_owned(),
        100.0 if fraction < 1.0 => ">99%".to_owned(),
        rounded => format!("{rounded}%"),
    }
}

pub struct Overlay<'a> {
    pub annotations: &'a PreviewAnnotations,
    pub vocabulary: &'a Vocabulary,
    pub placement: Placement,
}

impl Overlay<'_> {
    /// Draws the annotations. Class labels avoid the rectangles in `taken`, and each other.
    pub fn draw(&self, drawing: &mut Drawing, mut taken: Vec<Frame>) {
        let image = self.placement.frame;
        if self.annotations.segmentation.is_some() {
            drawing.image(BitmapId::Segmentation, WHOLE, image);
        }
        for instance in &self.annotations.instances {
            self.instance(drawing, instance);
        }
        taken.extend(self.fractions(drawing));
        if !self.is_tiny() {
            self.names(drawing, taken);
        }
    }

    /// Labels only the largest few instances of each class, to avoid clutter. Colour identifies the
    /// rest.
    fn names(&self, drawing: &mut Drawing, mut taken: Vec<Frame>) {
        let (image, most) = (self.placement.frame, if self.is_small() { 1 } else { 4 });
        let mut named: HashMap<(u32, bool), usize> = HashMap::new();
        let mut boxes: Vec<_> =
            self.annotations.instances.iter().map(|one| (self.frame(one), one)).collect();
        boxes.sort_by(|(a, _), (b, _)| (b.width * b.height).total_cmp(&(a.width * a.height)));
        for (frame, instance) in boxes {
            let named = named.entry((instance.class, instance.is_crowd)).or_default();
            if *named >= most {
                continue;
            }
            let mut name = class_name(self.vocabulary, instance.class);
            if instance.is_crowd {
                name += " (crowd)";
            }
            let mut chip = Drawing::chip_frame([frame.x, frame.y], &name, self.text_size());
            chip.width = chip.width.min(image.width * 0.6);
            chip.x = (chip.x - 0.5).min(image.right() - chip.width).max(image.x);
            let is_free = |chip: &Frame| {
                chip.y >= image.y
                    && chip.bottom() <= image.bottom()
                    && taken.iter().all(|other| other.within(*chip).is_none())
            };
            // A label outside its box may seem to be a neighbour's, so a large box may hold it
            // inside.
            let is_large = frame.height > 5.0 * chip.height && frame.width > chip.width;
            let inside = [frame.y, frame.bottom() - chip.height].into_iter().filter(|_| is_large);
            let rows =
                [frame.y - chip.height].into_iter().chain(inside).chain([frame.bottom(), frame.y]);
            let mut places = rows.map(|y| Frame { y, ..chip });
            // A name much larger than its object would hide the neighbours.
            let is_worth_it = frame.width.max(frame.height) >= chip.height * 1.3;
            if let Some(chip) = places.find(is_free).filter(|_| is_worth_it) {
                drawing.chip(
                    chip,
                    &name,
                    Color::BACKDROP.alpha(205),
                    Color::of_class(instance.class),
                );
                taken.push(chip);
                *named += 1;
            }
        }
    }

    fn is_small(&self) -> bool {
        self.placement.frame.width.max(self.placement.frame.height) < SMALL
    }

    fn is_tiny(&self) -> bool {
        self.placement.frame.width.max(self.placement.frame.height) < TINY
    }

    fn text_size(&self) -> f32 {
        if self.is_small() { 9.0 } else { 10.5 }
    }

    fn frame(&self, instance: &Instance) -> Frame {
        self.placement.place(instance.outline.bounds())
    }

    fn instance(&self, drawing: &mut Drawing, instance: &Instance) {
        let color = Color::of_class(instance.class);
        if instance.is_outlined {
            let ring =
                |ring: &Vec<_>| ring.iter().map(|&point| self.placement.point(point)).collect();
            let outline = Outline { rings: instance.shape().rings.iter().map(ring).collect() };
            drawing.0.push(Shape::Area { outline, color: color.alpha(72) });
        }
        let (width, radius) = if self.is_small() { (1.0, 1.4) } else { (1.25, 2.2) };
        let points = if self.annotations.has_oriented_boxes {
            instance.shape().oriented_box().corners().map(|at| self.placement.point(at)).into()
        } else {
            self.frame(instance).corners()
        };
        let shadow = Pen::solid(width + 1.5, Color::BLACK.alpha(60));
        for pen in [shadow, Pen { width, color, is_dashed: instance.is_crowd }] {
            drawing.0.push(Shape::Line { points: points.clone(), is_closed: true, pen });
        }
        let placed = instance.keypoints.iter().filter(|keypoint| keypoint.visibility > 0);
        for keypoint in placed.filter(|_| !self.is_tiny()) {
            let (rim, core) = match keypoint.visibility {
                1 => (Color::WHITE, Color::BLACK),
                _ => (Color::BLACK.alpha(200), Color::WHITE),
            };
            drawing.dot(self.placement.point(keypoint.point), radius + 0.8, rim);
            drawing.dot(self.placement.point(keypoint.point), radius, core);
        }
    }

    /// Draws the image-level classes with their weights, stacked in the bottom left corner. Returns
    /// their rectangles.
    fn fractions(&self, drawing: &mut Drawing) -> Vec<Frame> {
        let (image, size) = (self.placement.frame, self.text_size() + 1.0);
        let mut classes = self.annotations.classes.clone();
        classes.sort_by(|a, b| b.1.total_cmp(&a.1));
        let chip = |(row, &(class, fraction)): (usize, &(u32, f32))| {
            let name = class_name(self.vocabulary, class);
            let text = match classes.len() {
                1 => name,
                _ => format!("{} {name}", percent(fraction.into())),
            };
            let rows_up = (classes.len().min(SHOWN_FRACTIONS) - row) as f32;
            let corner = [image.x + 3.0, image.bottom() - 1.0 - rows_up * (size + 6.0)];
            let mut frame = Drawing::chip_frame(corner, &text, size);
            frame.width = frame.width.min(image.width - 6.0).max(frame.height);
            drawing.chip(frame, &text, Color::BACKDROP.alpha(205), Color::of_class(class));
            frame
        };
        classes.iter().take(SHOWN_FRACTIONS).enumerate().map(chip).collect()
    }
}
