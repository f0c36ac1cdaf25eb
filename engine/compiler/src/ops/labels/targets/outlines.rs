//! Instances' outlines as polygons and as masks.

use pasteup_ir::annotation::{Instance, LazyOutline, Transform, bridges};
use pasteup_ir::error::Result;
use pasteup_ir::tensor::{DType, Extent, Tensor, TensorInfo, zeroed};

/// One polygon per instance, padded with its last corner. x and y are divided by `units`.
pub fn polygons(rows: &[&Instance], units: [f64; 2]) -> Result<Tensor> {
    let polygons: Vec<_> = rows.iter().map(|instance| bridges::joined(instance.shape())).collect();
    let corners = polygons.iter().map(Vec::len).max().unwrap_or(0);
    let info = TensorInfo::plain(DType::F32, &[rows.len(), corners, 2]);
    info.check_size()?;
    let mut values = zeroed::<f32>(info.elements())?;
    for (row, polygon) in values.chunks_exact_mut(2 * corners.max(1)).zip(&polygons) {
        let padded = polygon.iter().chain(polygon.last().into_iter().cycle());
        for (place, point) in row.as_chunks_mut::<2>().0.iter_mut().zip(padded) {
            *place = [0, 1].map(|axis| (f64::from(point[axis]) / units[axis]) as f32);
        }
    }
    Ok(Tensor::from_vec(info, values))
}

pub fn masks(rows: &[&Instance], size: Extent, stride: usize) -> Result<Tensor> {
    let [height, width] = [size.height, size.width].map(|side| side.div_ceil(stride));
    let info = TensorInfo::plain(DType::U8, &[rows.len(), height, width]);
    info.check_size()?;
    let mut masks = zeroed::<u8>(info.elements())?;
    for (mask, instance) in masks.chunks_exact_mut(height * width).zip(rows) {
        shrunk(instance, stride).paint(mask, width, 1);
    }
    Ok(Tensor::from_vec(info, masks))
}

pub fn instance_map(rows: &[&Instance], size: Extent, stride: usize) -> Result<Tensor> {
    let [height, width] = [size.height, size.width].map(|side| side.div_ceil(stride));
    let info = TensorInfo::plain(DType::I32, &[height, width]);
    info.check_size()?;
    let mut map = zeroed::<i32>(info.elements())?;
    let mut numbered: Vec<(i32, &&Instance)> = (1..).zip(rows).collect();
    numbered.sort_by(|(_, a), (_, b)| b.shape().area().total_cmp(&a.shape().area()));
    for (number, instance) in numbered {
        shrunk(instance, stride).paint(&mut map, width, number);
    }
    Ok(Tensor::from_vec(info, map))
}

fn shrunk(instance: &Instance, stride: usize) -> LazyOutline {
    let factor = 1.0 / stride as f64;
    instance.shape().placed(&Transform::scale(factor, factor))
}
