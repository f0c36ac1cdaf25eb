//! Chooses an image's size, and where its objects go.

use super::colour::{lerp, ramp};
use super::geometry::{Bounds, Point, Pose, pt};
use super::random::Random;
use super::settings::Stage;
use super::things::{Habitat, Thing};

/// The fraction of the image kept clear along each edge.
const MARGIN: f32 = 0.035;

/// The fraction of a small object's box that another box may cover.
const MAX_OVERLAP: f32 = 0.4;

#[derive(Clone, Copy)]
pub struct Placement {
    pub thing: Thing,
    pub pose: Pose,
    /// How much haze lies in front of it, 0..1.
    pub distance: f32,
}

impl Placement {
    pub fn bounds(&self) -> Bounds {
        let Point { x, y } = self.thing.reach();
        Bounds::of(&self.pose.place(&[pt(-x, -y), pt(x, -y), pt(x, y), pt(-x, y)]))
    }

    /// Where it meets the ground or the water.
    pub fn foot(&self) -> Point {
        self.pose.to_image(pt(0.0, self.thing.reach().y - 2.0))
    }

    /// The sort key for painting back to front: larger is nearer.
    fn nearness(&self, stage: &Stage) -> f32 {
        match self.thing.habitat() {
            Habitat::Air if self.distance > 0.0 => self.pose.scale(),
            Habitat::Air => stage.size.y + self.pose.scale(),
            _ => self.foot().y,
        }
    }
}

pub fn image_size(random: &mut Random) -> (usize, usize) {
    let long = random.between(320.0, 481.0);
    let short = (long * random.between(0.62, 0.9)).clamp(240.0, 335.0) as usize;
    if random.chance(0.68) { (long as usize, short) } else { (short, long as usize) }
}

/// The main object and up to four companions, back to front.
pub fn arrange(main: Thing, stage: &Stage, random: &mut Random) -> Vec<Placement> {
    let mut placed = vec![place_main(main, stage, random)];
    for _ in 0..random.pick(&[0, 1, 2, 2, 3, 3, 4, 4]) {
        let thing = random.pick(stage.companions);
        let free = (0..12).map(|_| place_companion(thing, main, stage, random)).find(|new| {
            let new = new.bounds();
            placed
                .iter()
                .map(Placement::bounds)
                .all(|old| old.intersection(new).area() <= MAX_OVERLAP * old.area().min(new.area()))
        });
        placed.extend(free);
    }
    placed.sort_by(|a, b| a.nearness(stage).total_cmp(&b.nearness(stage)));
    placed
}

fn place_main(thing: Thing, stage: &Stage, random: &mut Random) -> Placement {
    let size = stage.size;
    let span = size.x.min(size.y) * random.between(0.6, 0.76);
    let x = size.x * random.between(0.36, 0.64);
    let y = match (thing, thing.habitat()) {
        (Thing::Balloon, _) => size.y * random.between(0.35, 0.44),
        (Thing::Bird, _) => size.y * random.between(0.36, 0.46),
        (_, Habitat::Air) => size.y * random.between(0.42, 0.54),
        (_, Habitat::Ground) => lerp(stage.ground.0, stage.ground.1, random.between(0.5, 0.8)),
        (_, Habitat::Water) => lerp(stage.water.0, stage.water.1, random.between(0.6, 0.85)),
    };
    place(thing, pt(x, y), span, 0.0, stage, random)
}

fn place_companion(thing: Thing, main: Thing, stage: &Stage, random: &mut Random) -> Placement {
    let size = stage.size;
    let (x, near) = (size.x * random.between(0.06, 0.94), random.unit());
    let along = |(far, close): (f32, f32), amount: f32| lerp(far, close, amount);
    let (y, share, distance) = match thing {
        Thing::Balloon | Thing::Bird => {
            let y = stage.horizon * random.between(0.15, 0.65);
            (y, lerp(0.14, 0.25, near), lerp(0.26, 0.06, near))
        }
        Thing::Butterfly => (size.y * random.between(0.3, 0.78), lerp(0.15, 0.23, near), 0.0),
        Thing::Fish => (
            size.y * random.between(0.12, 0.8),
            lerp(0.17, 0.32, near),
            0.35 * ramp(0.8, 0.0, near),
        ),
        Thing::House => (along(stage.ground, 0.12 * near), lerp(0.17, 0.24, near), 0.14),
        Thing::Sailboat => {
            (along(stage.water, 0.4 * near), lerp(0.15, 0.28, near), lerp(0.25, 0.08, near))
        }
        // Beside something as large as a house, a plant must be close to be this big.
        Thing::Flower | Thing::Mushroom if main == Thing::House => {
            (along(stage.ground, lerp(0.92, 1.0, near)), lerp(0.16, 0.22, near), 0.0)
        }
        Thing::Flower | Thing::Mushroom => {
            (along(stage.ground, lerp(0.35, 1.0, near)), lerp(0.2, 0.32, near), 0.0)
        }
    };
    place(thing, pt(x, y), share * size.x.min(size.y), distance, stage, random)
}

/// Places an object inside the margins. `anchor` is the centre of something in the air, and the
/// foot of anything else.
fn place(
    thing: Thing,
    anchor: Point,
    span: f32,
    distance: f32,
    stage: &Stage,
    random: &mut Random,
) -> Placement {
    let pose = Pose::new(anchor, span / 200.0, random.spread(thing.sway()), random.chance(0.5));
    let mut placement = Placement { thing, pose, distance };
    if thing.habitat() != Habitat::Air {
        placement.pose.origin = anchor + (anchor - placement.foot());
    }
    let Bounds { min, max } = placement.bounds();
    let nudge = |min: f32, max: f32, limit: f32| {
        (limit * MARGIN - min).max(0.0) + (limit * (1.0 - MARGIN) - max).min(0.0)
    };
    let inwards = pt(nudge(min.x, max.x, stage.size.x), nudge(min.y, max.y, stage.size.y));
    placement.pose.origin = placement.pose.origin + inwards;
    placement
}
