//! The table entries of `paste.cu`.

use super::{Table, pixel_bytes};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::{JobId, Paste};
use pasteup_ir::tensor::TensorInfo;
use pasteup_kernels::{self as kernels, PasteJob, PasteSource};

/// Spare bytes at both ends of a fill row, which keep the kernel on its fast path.
const FILL_MARGIN: usize = 32;

impl Table {
    pub(super) fn paste<'a>(
        &mut self,
        paste: &Paste,
        input: impl Fn(JobId) -> Result<(u64, &'a TensorInfo)>,
        target: u64,
        output: &TensorInfo,
    ) -> Result<PasteJob> {
        let extent = output.extent();
        let source_type = paste
            .inputs
            .first()
            .map(|&first| input(first))
            .transpose()?
            .map(|(_, info)| info.dtype);
        // The kernel counts bytes, unless it converts.
        let unit = if source_type.is_some_and(|dtype| dtype != output.dtype) {
            output.dtype.size()
        } else {
            1
        };
        let pixel = (extent.channels * output.dtype.size() / unit) as u32;
        let fill = PasteSource {
            address: self.fill_row(paste, output).into(),
            len: extent.width as u32 * pixel + 2 * (FILL_MARGIN / unit) as u32,
            pitch: 0,
            shift: (FILL_MARGIN / unit) as u32,
            in_table: 1,
        };
        let sources_at = self.align();
        for (&id, &[down, right]) in paste.inputs.iter().zip(&paste.shifts) {
            let (address, info) = input(id)?;
            let size = info.extent();
            let pitch = size.width as u32 * pixel;
            let shift =
                (down as u32).wrapping_mul(pitch).wrapping_add((right as u32).wrapping_mul(pixel));
            let source =
                PasteSource { address, len: size.height as u32 * pitch, pitch, shift, in_table: 0 };
            self.bytes.extend_from_slice(bytemuck::bytes_of(&source));
        }
        self.bytes.extend_from_slice(bytemuck::bytes_of(&fill));
        Ok(PasteJob {
            output: target,
            height: extent.height as u32,
            width: extent.width as u32,
            pixel,
            pastes: paste.inputs.len() as u32,
            bands: paste.grid.bands.len() as u32,
            bands_at: self.append(&paste.grid.bands),
            cells_at: self.append(&paste.grid.cells),
            sources_at,
        })
    }

    /// Where a canvas row of the fill lies in the table, with its margins.
    fn fill_row(&mut self, paste: &Paste, output: &TensorInfo) -> u32 {
        let (pixel, width) = (pixel_bytes(&paste.fill, output.dtype), output.extent().width);
        if let Some((_, _, at)) = self
            .fill_row
            .as_ref()
            .filter(|(own, filled_width, _)| *own == pixel && width <= *filled_width)
        {
            return *at;
        }
        let at = self.append(
            &[&[0; FILL_MARGIN], pixel.repeat(width).as_slice(), &[0; FILL_MARGIN]].concat(),
        );
        self.fill_row = Some((pixel, width, at));
        at
    }
}

// The grid is copied into the table as it is.
const _: () = {
    use pasteup_ir::primitive::{Band, Cell};
    use std::mem::offset_of;
    assert!(
        size_of::<Band>() == size_of::<kernels::PasteBand>()
            && size_of::<Cell>() == size_of::<kernels::PasteCell>()
    );
    assert!(offset_of!(Band, end_cell) == offset_of!(kernels::PasteBand, end_cell));
    assert!(offset_of!(Cell, owner) == offset_of!(kernels::PasteCell, owner));
};
