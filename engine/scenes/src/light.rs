//! Times of day, and how they shade a surface.

use super::colour::{Colour, WHITE, hex, smoothstep};
use super::geometry::{Point, Pose, pt};

#[derive(Clone, Copy)]
pub struct Light {
    /// From the zenith to the horizon.
    pub sky: [Colour; 3],
    /// What distant things fade to.
    pub haze: Colour,
    /// The colour round the sun or moon.
    pub glow: Colour,
    /// Multiplies a surface that faces the sun.
    pub direct: Colour,
    /// Multiplies a surface in shadow.
    pub ambient: Colour,
    /// The sun's position: -1..1 across the image, and 0..-1 from the horizon to the top.
    pub sun: Point,
    pub night: bool,
}

pub const NOON: Light = Light {
    sky: [hex(0x3c8ad6), hex(0x86c5ee), hex(0xe2f3f4)],
    haze: hex(0xb4d8ec),
    glow: hex(0xfff6d8),
    direct: Colour(1.06, 1.05, 0.98),
    ambient: Colour(0.52, 0.62, 0.76),
    sun: pt(0.7, -0.85),
    night: false,
};

pub const MORNING: Light = Light {
    sky: [hex(0x6fa3dc), hex(0xc2d2ea), hex(0xffe2c8)],
    haze: hex(0xd2cfe2),
    glow: hex(0xffe6c0),
    direct: Colour(1.09, 1.01, 0.93),
    ambient: Colour(0.53, 0.57, 0.76),
    sun: pt(0.7, -0.55),
    night: false,
};

pub const GOLDEN: Light = Light {
    sky: [hex(0x3f97b4), hex(0xa5d3c6), hex(0xffdf9c)],
    haze: hex(0xdcd8b0),
    glow: hex(0xffd88a),
    direct: Colour(1.16, 1.02, 0.78),
    ambient: Colour(0.45, 0.53, 0.64),
    sun: pt(0.7, -0.48),
    night: false,
};

pub const SUNSET: Light = Light {
    sky: [hex(0x4a4c96), hex(0xdb7f9c), hex(0xffc681)],
    haze: hex(0xe29a9c),
    glow: hex(0xffb562),
    direct: Colour(1.15, 0.87, 0.72),
    ambient: Colour(0.42, 0.38, 0.6),
    sun: pt(0.7, -0.32),
    night: false,
};

pub const MOONLIGHT: Light = Light {
    sky: [hex(0x111c48), hex(0x2b4888), hex(0x8690c4)],
    haze: hex(0x5868a6),
    glow: hex(0x8098cc),
    direct: Colour(0.56, 0.68, 0.95),
    ambient: Colour(0.2, 0.27, 0.52),
    sun: pt(0.7, -0.7),
    night: true,
};

impl Light {
    /// A surface that catches `exposure` (0..1) of the sun.
    #[inline]
    pub fn on(&self, surface: Colour, exposure: f32) -> Colour {
        surface * self.ambient.mix(self.direct, exposure)
    }

    /// As [`Self::on`], seen through `distance` (0..1) of haze.
    #[inline]
    pub fn far(&self, surface: Colour, exposure: f32, distance: f32) -> Colour {
        self.on(surface, exposure).mix(self.haze, distance)
    }

    /// -1 when the sun is on the left, otherwise 1.
    pub fn side(&self) -> f32 {
        self.sun.x.signum()
    }

    /// This light in an object's own frame. It is whiter than the scenery's, so that objects
    /// keep their colours and stand out at any hour.
    pub fn lamp(&self, pose: &Pose) -> Lamp {
        let towards_sun = pt(0.7 * self.side(), self.sun.y - 0.2);
        Lamp {
            direction: pose.to_local(pose.origin + towards_sun).unit(),
            direct: self.direct.mix(WHITE * 1.06, 0.55),
            ambient: self.ambient.mix(Colour(0.6, 0.55, 0.68), 0.55),
            night: self.night,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Lamp {
    /// The unit vector towards the sun.
    pub direction: Point,
    direct: Colour,
    ambient: Colour,
    pub night: bool,
}

impl Lamp {
    #[inline]
    pub fn on(&self, surface: Colour, exposure: f32) -> Colour {
        surface * self.ambient.mix(self.direct, exposure)
    }

    /// A rounded surface. `normal` is the part of its unit normal that lies in the image.
    #[inline]
    pub fn round(&self, surface: Colour, normal: Point) -> Colour {
        let outwards = (1.0 - normal.dot(normal)).max(0.0).sqrt();
        let facing = 0.72 * normal.dot(self.direction) + 0.69 * outwards;
        let bounce = 0.2 * smoothstep(0.1, -0.7, facing);
        self.on(surface, smoothstep(-0.15, 0.9, facing) + bounce)
            .screen(self.direct * (0.16 * smoothstep(0.86, 1.02, facing)))
    }
}
