//! The classes. Each draws itself about the origin, some 200 units across, facing right.

mod balloon;
mod bird;
mod butterfly;
mod fish;
mod flower;
mod house;
mod mushroom;
mod sailboat;

use super::geometry::{Point, pt};
use super::random::Random;
use super::{colour, geometry, noise, random, shapes};
use crate::sheet::{Landmarks, Layer};

/// An object's class. The variants are in the order of the class names.
#[derive(Clone, Copy, PartialEq)]
pub enum Thing {
    Balloon,
    Bird,
    Butterfly,
    Fish,
    Flower,
    House,
    Mushroom,
    Sailboat,
}

/// What holds a thing up. A fish floats free, so it counts as in the air.
#[derive(Clone, Copy, PartialEq)]
pub enum Habitat {
    Air,
    Ground,
    Water,
}

impl Thing {
    pub const ALL: [Self; 8] = [
        Self::Balloon,
        Self::Bird,
        Self::Butterfly,
        Self::Fish,
        Self::Flower,
        Self::House,
        Self::Mushroom,
        Self::Sailboat,
    ];

    pub fn draw(self, sheet: &mut Layer, random: &mut Random) -> Landmarks {
        match self {
            Self::Balloon => balloon::draw(sheet, random),
            Self::Bird => bird::draw(sheet, random),
            Self::Butterfly => butterfly::draw(sheet, random),
            Self::Fish => fish::draw(sheet, random),
            Self::Flower => flower::draw(sheet, random),
            Self::House => house::draw(sheet, random),
            Self::Mushroom => mushroom::draw(sheet, random),
            Self::Sailboat => sailboat::draw(sheet, random),
        }
    }

    pub fn habitat(self) -> Habitat {
        match self {
            Self::Balloon | Self::Bird | Self::Butterfly | Self::Fish => Habitat::Air,
            Self::Flower | Self::House | Self::Mushroom => Habitat::Ground,
            Self::Sailboat => Habitat::Water,
        }
    }

    /// Half the size of the box that the drawing stays inside.
    pub fn reach(self) -> Point {
        match self {
            Self::Balloon => pt(76.0, 102.0),
            Self::Bird => pt(112.0, 98.0),
            Self::Butterfly => pt(102.0, 84.0),
            Self::Fish => pt(112.0, 80.0),
            Self::Flower => pt(80.0, 112.0),
            Self::House => pt(108.0, 82.0),
            Self::Mushroom => pt(92.0, 90.0),
            Self::Sailboat => pt(88.0, 106.0),
        }
    }

    /// Half the width of what touches the ground or the water.
    pub fn footprint(self) -> f32 {
        match self {
            Self::House => 90.0,
            Self::Sailboat => 62.0,
            Self::Mushroom => 30.0,
            _ => 14.0,
        }
    }

    /// The most that it leans, in radians.
    pub fn sway(self) -> f32 {
        match self {
            Self::House => 0.0,
            Self::Sailboat => 0.04,
            Self::Balloon | Self::Flower | Self::Mushroom => 0.1,
            Self::Bird | Self::Fish => 0.28,
            Self::Butterfly => 0.55,
        }
    }
}
