//! The entries of `reduce.wgsl` and `equalize.wgsl`.

use super::{Place, SEARCH_STEPS, Variant, Writer};
use pasteup_ir::primitive::{Equalize, EqualizeRule, Reduce, Statistic};
use pasteup_ir::tensor::DType;
use pasteup_shaders::ShaderKind;

const THREADS: usize = pasteup_shaders::THREADS as usize;

impl Writer<'_> {
    pub(super) fn reduce(&mut self, reduce: &Reduce) -> Variant {
        let info = self.info(reduce.input);
        self.entry.address(Some(Place::Output));
        self.entry.address(self.place(reduce.input));
        let [results, values] = reduce.split(info).map(|axes| {
            let [outer, middle, inner] = axes.map(|(len, _)| len);
            self.entry.sizes([outer * middle * inner, middle, inner]);
            self.entry.sizes(axes.map(|(_, stride)| stride));
            outer * middle * inner
        });
        let together = values >= THREADS;
        let threads = if together { THREADS } else { 1 };
        let passes = match reduce.statistic {
            Statistic::Min | Statistic::Max => 1,
            Statistic::Mean => 2,
            Statistic::Deviation => 3,
        };
        self.entry.blocks = results.div_ceil(THREADS / threads);
        self.task.steps = passes * (values.div_ceil(threads) + SEARCH_STEPS);
        let primitive = ShaderKind::Reduce { statistic: reduce.statistic as u32, together };
        Variant::plain(primitive, info.dtype, DType::F32, false)
    }

    pub(super) fn equalize(
        &mut self,
        &Equalize { input, tiles, tile, rule }: &Equalize,
    ) -> Variant {
        self.entry.address(Some(Place::Output));
        self.input(input);
        self.entry.sizes([tiles[1], tile[0], tile[1]]);
        self.entry.words.extend(match rule {
            EqualizeRule::Stepped => [0, u32::MAX],
            EqualizeRule::Stretched => [1, u32::MAX],
            EqualizeRule::Limited(limit) => [2, limit],
        });
        self.entry.blocks = tiles[0] * tiles[1] * self.info(input).extent().channels;
        self.task.steps = (tile[0] * tile[1]).div_ceil(THREADS) + 256 + SEARCH_STEPS;
        Variant::plain(ShaderKind::Equalize, DType::U8, DType::U8, true)
    }
}
