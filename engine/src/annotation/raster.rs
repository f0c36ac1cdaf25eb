//! Between outlines and masks of pixels.

use super::{Outline, Point};
use std::collections::BTreeMap;

impl Outline {
    /// Sets to `value` each pixel of a mask whose centre the outline holds.
    pub fn paint(&self, mask: &mut [u8], width: usize, value: u8) {
        let height = mask.len().checked_div(width).unwrap_or(0);
        // The first pixel whose centre is at or past a position.
        let pixel = |position: f32, len: usize| ((position - 0.5).ceil() as usize).min(len);
        // For each row that an edge crosses: the row, the column, and whether it runs up or down.
        let mut crossings: Vec<(usize, usize, i32)> = Vec::new();
        for (from, to) in self.edges() {
            let (top, bottom, winding) =
                if from[1] < to[1] { (from, to, 1) } else { (to, from, -1) };
            let slope = (bottom[0] - top[0]) / (bottom[1] - top[1]);
            let column = |row: usize| pixel(top[0] + (row as f32 + 0.5 - top[1]) * slope, width);
            crossings.extend(
                (pixel(top[1], height)..pixel(bottom[1], height))
                    .map(|row| (row, column(row), winding)),
            );
        }
        crossings.sort_unstable();
        for row in crossings.chunk_by(|a, b| a.0 == b.0) {
            let mut winding = 0;
            for pair in row.windows(2) {
                winding += pair[0].2;
                if winding != 0 {
                    mask[pair[0].0 * width..][pair[0].1..pair[1].1].fill(value);
                }
            }
        }
    }

    /// 1 inside and 0 outside, row by row.
    pub fn mask(&self, height: usize, width: usize) -> Vec<u8> {
        let mut mask = vec![0; height * width];
        self.paint(&mut mask, width, 1);
        mask
    }

    pub fn holds(&self, [x, y]: Point) -> bool {
        let winding = |(from, to): (Point, Point)| {
            let crosses = (from[1] <= y) != (to[1] <= y)
                && from[0] + (y - from[1]) / (to[1] - from[1]) * (to[0] - from[0]) <= x;
            if !crosses {
                0
            } else if from[1] < to[1] {
                1
            } else {
                -1
            }
        };
        self.edges().map(winding).sum::<i32>() != 0
    }

    fn edges(&self) -> impl Iterator<Item = (Point, Point)> {
        self.rings
            .iter()
            .flat_map(|ring| ring.iter().copied().zip(ring.iter().copied().cycle().skip(1)))
    }

    /// The exact border of a mask's pixels that are not 0, holes included.
    pub fn of_mask(mask: &[u8], width: usize) -> Self {
        const STEPS: [[i32; 2]; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];
        let height = mask.len().checked_div(width).unwrap_or(0) as i32;
        let on = |x: i32, y: i32| {
            (0..width as i32).contains(&x)
                && (0..height).contains(&y)
                && mask[y as usize * width + x as usize] != 0
        };
        // From each corner, the directions in which a border leaves with the inside on its right.
        let mut exits: BTreeMap<[i32; 2], u8> = BTreeMap::new();
        for (at, _) in mask.iter().enumerate().filter(|&(_, &value)| value != 0) {
            let (x, y) = ((at % width) as i32, (at / width) as i32);
            let sides = [
                ([x, y], [0, -1]),
                ([x + 1, y], [1, 0]),
                ([x + 1, y + 1], [0, 1]),
                ([x, y + 1], [-1, 0]),
            ];
            for (direction, (corner, [across, down])) in sides.into_iter().enumerate() {
                if !on(x + across, y + down) {
                    *exits.entry(corner).or_default() |= 1 << direction;
                }
            }
        }
        let mut rings = Vec::new();
        while let Some((&start, _)) = exits.first_key_value() {
            let (mut ring, mut corner, mut heading) = (Vec::new(), start, None::<usize>);
            while let Some(open) =
                exits.get_mut(&corner).filter(|_| heading.is_none() || corner != start)
            {
                // Turning right first keeps pixels that touch only at a corner apart.
                let turns = [1, 0, 3, 2].map(|turn| (heading.unwrap_or(3) + turn) % 4);
                let direction =
                    turns.into_iter().find(|direction| *open >> direction & 1 == 1).unwrap_or(0);
                *open &= !(1 << direction);
                if *open == 0 {
                    exits.remove(&corner);
                }
                if heading.replace(direction) != Some(direction) {
                    ring.push(corner.map(|n| n as f32));
                }
                corner = [0, 1].map(|axis| corner[axis] + STEPS[direction][axis]);
            }
            rings.push(ring);
        }
        Self { rings }
    }
}
