//! The backgrounds.

mod dunes;
mod forest;
mod land;
mod meadow;
mod plants;
mod reef;
mod sky;
mod water;

use super::canvas::Canvas;
use super::geometry::Point;
use super::light::{GOLDEN, Light, MOONLIGHT, MORNING, NOON, SUNSET};
use super::random::Random;
use super::things::{Habitat, Thing};
use super::{canvas, colour, geometry, light, noise, random, shapes, things};

#[derive(Clone, Copy)]
pub enum Background {
    Meadow,
    Lake,
    Sea,
    Reef,
    Forest,
    Dunes,
}

/// The areas of a painted background where objects may be placed.
pub struct Stage {
    pub size: Point,
    pub horizon: f32,
    /// The farthest and nearest heights at which a companion may stand.
    pub ground: (f32, f32),
    /// The farthest and nearest heights at which an object may float.
    pub water: (f32, f32),
    /// What may appear beside the main object.
    pub companions: &'static [Thing],
}

impl Stage {
    /// A stage whose surface, wet or dry, runs from `far` to the bottom of the image.
    fn new(canvas: &Canvas, horizon: f32, far: f32, companions: &'static [Thing]) -> Self {
        let size = canvas.size();
        let surface = (far, size.y * 0.97);
        Self { size, horizon, ground: surface, water: surface, companions }
    }
}

impl Background {
    pub fn suiting(main: Thing, turn: usize) -> Self {
        use Background::{Dunes, Forest, Lake, Meadow, Reef, Sea};
        let choices: &[Self] = match main {
            Thing::Balloon => &[Lake, Dunes, Meadow, Dunes, Sea, Lake, Meadow],
            Thing::Bird => &[Meadow, Sea, Lake, Forest, Dunes, Forest],
            Thing::Butterfly => &[Meadow, Forest],
            Thing::Fish => &[Reef],
            Thing::Flower => &[Meadow, Forest, Lake, Meadow],
            Thing::House => &[Lake, Meadow, Dunes, Forest, Lake, Meadow],
            Thing::Mushroom => &[Forest, Meadow, Forest],
            Thing::Sailboat => &[Lake, Sea],
        };
        choices[turn % choices.len()]
    }

    pub fn light(self, turn: usize, random: &mut Random) -> Light {
        let hours = match self {
            Self::Reef => reef::WATERS,
            Self::Forest => forest::GLADES,
            _ => [GOLDEN, NOON, MOONLIGHT, MORNING, SUNSET],
        };
        let mut light = hours[turn % hours.len()];
        light.sun.x = random.between(0.45, 0.85) * random.pick(&[-1.0, 1.0]);
        light
    }

    pub fn paint(
        self,
        canvas: &mut Canvas,
        light: &Light,
        main: Thing,
        random: &mut Random,
    ) -> Stage {
        match self {
            Self::Meadow => meadow::paint(canvas, light, random),
            Self::Lake => water::lake(canvas, light, main.habitat() == Habitat::Ground, random),
            Self::Sea => water::sea(canvas, light, random),
            Self::Reef => reef::paint(canvas, light, random),
            Self::Forest => forest::paint(canvas, light, random),
            Self::Dunes => dunes::paint(canvas, light, random),
        }
    }
}
