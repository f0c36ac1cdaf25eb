//! Contrast-limited adaptive histogram equalisation.

use super::levels::{colours, each_colour};
use super::*;
use pasteup_ir::primitive::{EqualizeRule, JobId};

const fn tile_count(name: &'static str, summary: &'static str) -> Param {
    Param::int(name).about(summary).default("8").range(1.0, 64.0).slider(1.0, 16.0)
}

pub static CLAHE: Operator = Operator {
    schema: Schema {
        name: "Clahe",
        summary: "Raises local contrast by equalising tiles of the image, up to a limit.",
        details: "It is OpenCV's CLAHE. Alpha is kept, and an image of another type than U8 goes through 256 levels.",
        category: Category::Color,
        groups: &[&[
            IMAGE_INPUT,
            tile_count("tiles_x", "How many tiles there are across."),
            tile_count("tiles_y", "How many tiles there are down."),
            Param::float("clip_limit")
                .about("How many times the average count a histogram bin may hold. 0 sets no limit.")
                .default("2")
                .at_least(0.0)
                .slider(1.0, 8.0),
            Param::bool("luma_only")
                .about("Whether an RGB image has only CIELAB's lightness changed, rather than each channel.")
                .default("true")
                .fixed(),
            MAX_VALUE,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("clip_limit", "3")],
    },
    role: Role::Pixels,
    check: check_same,
    plan: |cx| {
        let (tensor, levels) = Levels::of_input(cx)?;
        Ok(one(levels.via_u8(cx, tensor, clahe)?.into()))
    },
};

fn clahe(cx: &mut LowerContext<'_>, from: &PlannedTensor) -> Result<PlannedTensor> {
    if !cx.flag("luma_only")? || colours(cx.info(from.job).extent().channels) != 3 {
        let tiling = Tiling::of(cx, from.job)?;
        return cx.pointwise(from, DType::U8, |tracer, pixel| {
            Ok(each_colour(pixel, tiling.lookup(tracer)?))
        });
    }
    let in_lab = cx.pointwise(from, DType::U8, |tracer, pixel| {
        let lab = lab::from_rgb(tracer, rgb(&pixel[..3])?);
        Ok(each_colour(pixel, |channel, _| lab[channel]))
    })?;
    let lightness = cx.pointwise(&in_lab, DType::U8, |_, pixel| Ok(pixel[..1].into()))?;
    let tiling = Tiling::of(cx, lightness.job)?;
    cx.pointwise(&in_lab, DType::U8, |tracer, pixel| {
        // The new lightness isn't rounded, as one step of it can be several levels of a colour.
        let rgb = lab::to_rgb(tracer, [tiling.lookup(tracer)?(0, pixel[0]), pixel[1], pixel[2]]);
        Ok(each_colour(pixel, |channel, _| rgb[channel]))
    })
}

/// An image's tiles and their tables. Pairs are `[down, across]`.
struct Tiling {
    tiles: [usize; 2],
    tile: [usize; 2],
    tables: JobResult,
}

impl Tiling {
    fn of(cx: &mut LowerContext<'_>, image: JobId) -> Result<Self> {
        let size = JobResult::of(cx, image).size();
        let tiles = [cx.number("tiles_y")? as usize, cx.number("tiles_x")? as usize];
        // OpenCV pads both axes unless the tile counts divide both.
        let fits = [0, 1].iter().all(|&axis| size[axis].is_multiple_of(tiles[axis]));
        let tile = [0, 1].map(|axis| size[axis] / tiles[axis] + usize::from(!fits));
        let (limit, area) = (cx.number("clip_limit")?, tile[0] as f64 * tile[1] as f64);
        let max_bin_count =
            if limit > 0.0 { (limit * area / 256.0).clamp(1.0, area) } else { area };
        let tables =
            equalize::tables(cx, image, tiles, tile, EqualizeRule::Limited(max_bin_count as u32))?;
        Ok(Self { tiles, tile, tables })
    }

    /// Maps a channel's level by interpolating between the tables of the four nearest tiles.
    fn lookup<'t>(
        &self,
        tracer: &'t Tracer,
    ) -> Result<impl Fn(usize, Val<'t>) -> Val<'t> + use<'t>> {
        let (tables, position) = (self.tables.source(tracer)?, tracer.position());
        let [(rows, down), (columns, across)] = [0, 1].map(|axis| {
            let last = tracer.param(self.tiles[axis] as f64 - 1.0);
            let at = position[axis] * tracer.param(1.0 / self.tile[axis] as f64) - 0.5;
            let before = at.floor();
            ([before, before + 1.0].map(|tile| tile.clamp(0.0, last)), at - before)
        });
        let stride = tracer.param(self.tiles[1] as f64);
        let nearest = rows.map(|row| columns.map(|column| row * stride + column));
        let mix = |[from, to]: [Val<'t>; 2], fraction: Val<'t>| from + (to - from) * fraction;
        Ok(move |channel, level| {
            let entry = |tile| tables.channel_at(channel, [tile, level]);
            mix(nearest.map(|row| mix(row.map(entry), across)), down)
        })
    }
}
