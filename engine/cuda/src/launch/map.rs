//! The table entries of `map.cu`.

use super::{Table, element_bytes, image};
use pasteup_ir::primitive::compute::Place;
use pasteup_ir::primitive::{Map, Normalize};
use pasteup_ir::tensor::TensorInfo;
use pasteup_kernels::{self as kernels, Image, MapChannel, MapJob};

/// Whether each element of a row can count as a pixel, so that a warp's stores are neighbours.
fn is_flat(map: &Map, input: &TensorInfo, output: &TensorInfo) -> bool {
    let channels = output.extent().channels;
    let is_interleaved = |info: &TensorInfo| info.strides()[1] == channels;
    let bits = |by: &Normalize| [by.mean, by.scale, by.shift].map(f32::to_bits);
    // Of bytes, a thread has more loads under way with whole pixels.
    output.dtype.size() > 1
        && input.extent().channels == channels
        && is_interleaved(input)
        && is_interleaved(output)
        && !map.mirror[1]
        && map.anchor[1].unsigned_abs().saturating_mul(channels as u64) <= i32::MAX as u64 / 2
        && map.fill.is_sorted_by(|a, b| a.to_bits() == b.to_bits())
        && map.normalize.as_ref().is_none_or(|all| all.is_sorted_by(|a, b| bits(a) == bits(b)))
}

/// The `channels` of the map's specialised kernel.
pub(super) fn channels(map: &Map, input: &TensorInfo, output: &TensorInfo) -> u32 {
    match [input, output].map(|info| info.extent().channels) {
        _ if is_flat(map, input, output) => 1,
        [1, 1] => 1,
        [3, 3] => 3,
        _ => 0,
    }
}

fn flattened(image: Image) -> Image {
    Image { width: image.width * image.channels, channels: 1, column_stride: 1, ..image }
}

impl Table {
    pub(super) fn map(
        &mut self,
        map: &Map,
        (address, info): (u64, &TensorInfo),
        target: u64,
        output: &TensorInfo,
    ) {
        let channels_at = self.align().into();
        for (index, &fill) in map.fill.iter().enumerate() {
            let mut channel = MapChannel {
                fill: u64::from_ne_bytes(element_bytes(fill, output.dtype)),
                normalizes: map.normalize.is_some().into(),
                ..MapChannel::default()
            };
            if let Some(normalize) = map.normalize.as_ref().and_then(|all| all.get(index)) {
                (channel.mean, channel.scale, channel.shift) =
                    (normalize.mean, normalize.scale, normalize.shift);
            }
            self.bytes.extend_from_slice(bytemuck::bytes_of(&channel));
        }
        let channels = if self.general.is_some() { 0 } else { channels(map, info, output) };
        let (mut input, mut output) = (image(address, info), image(target, output));
        let size = [output.height, output.width].map(|side| side as usize);
        let Place { first: [first_y, mut first_x], step: [step_y, step_x] } =
            Place::of_window(map.anchor, size, map.mirror);
        if channels == 1 {
            first_x *= input.channels as i32;
            [input, output] = [input, output].map(flattened);
        }
        let blocks = (output.height * output.width).div_ceil(kernels::map_pixels(channels));
        self.push_job(
            MapJob { input, output, first_y, first_x, step_y, step_x, channels_at },
            blocks,
        );
    }
}
