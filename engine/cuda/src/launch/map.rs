//! The table entries of `map.cu`.

use super::{Table, element_bytes, image};
use pasteup_ir::primitive::Map;
use pasteup_ir::primitive::compute::Place;
use pasteup_ir::tensor::TensorInfo;
use pasteup_kernels::{self as kernels, MapChannel, MapJob};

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
        let (input, output) = (image(address, info), image(target, output));
        let size = [output.height, output.width].map(|side| side as usize);
        let Place { first: [first_y, first_x], step: [step_y, step_x] } =
            Place::of_window(map.anchor, size, map.mirror);
        let blocks = (output.height * output.width).div_ceil(kernels::MAP_PIXELS);
        self.push_job(
            MapJob { input, output, first_y, first_x, step_y, step_x, channels_at },
            blocks,
        );
    }
}
