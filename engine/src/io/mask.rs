//! From a semantic mask's file to a class for each pixel.

use super::File;
use super::codec::{self, Header};
use crate::error::{Error, Result, fail};
use crate::primitive::{Color, Decode};
use crate::tensor::{DType, Element, with_element};
use std::collections::BTreeMap;
use std::sync::Arc;

/// How a reader's masks hold their classes.
#[derive(Debug)]
pub struct MaskFormat {
    pub dtype: DType,
    pub ignore_index: i64,
    pub coding: Coding,
    /// Replaces the values that `coding` gives.
    pub label_map: BTreeMap<i64, i64>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Coding {
    /// Grey values or palette indices, as they are stored.
    Indices,
    /// The class of each colour.
    Colors(BTreeMap<[u8; 3], i64>),
    /// 1 from this 8-bit grey level up, and 0 below it.
    Threshold(u8),
}

impl MaskFormat {
    /// The work that gives all of a mask's classes.
    pub fn job(self: &Arc<Self>, file: &Arc<File>, upright: bool) -> Result<Decode> {
        let header = codec::probe(&file.bytes)?;
        self.refuse_lossy(&header)?;
        let whole = Decode::whole(file.clone(), header, Color::Index, upright);
        Ok(Decode { lookup: Some(self.clone()), ..whole })
    }

    fn refuse_lossy(&self, header: &Header) -> Result<()> {
        if header.is_lossy && !matches!(self.coding, Coding::Threshold(_)) {
            fail!(
                "it is a lossy {} file, whose compression invents values along every edge; for two \
                 classes set `mask_threshold`, as to 128, and for more save the masks as PNG",
                header.format
            );
        }
        Ok(())
    }

    /// The classes that a [`Self::job`] gives, as `dtype`'s bytes.
    pub fn classes(&self, job: &Decode) -> Result<Vec<u8>> {
        let mut bytes = codec::zeroed(job.window.height * job.window.width * self.dtype.size())?;
        self.decode(job, &mut bytes).map(|()| bytes)
    }

    /// Writes the classes of the job's window to `out`.
    pub fn decode(&self, job: &Decode, out: &mut [u8]) -> Result<()> {
        match &self.coding {
            Coding::Indices if self.label_map.is_empty() => codec::decode(job, self.dtype, out),
            Coding::Indices => with_element!(self.stored_dtype(), S => {
                let values = samples::<S>(job, Color::Index)?;
                self.write(&values, out, |value| Ok(value.convert()))
            }),
            Coding::Threshold(least) => {
                let levels = samples::<u8>(job, Color::Gray)?;
                self.write(&levels, out, |level| Ok((level >= *least).into()))
            }
            Coding::Colors(classes) => {
                let channels = samples::<u8>(job, Color::Rgb)?;
                self.write(channels.as_chunks().0, out, |color| {
                    classes.get(&color).copied().ok_or_else(|| unlisted(color))
                })
            }
        }
    }

    /// The narrowest type for the values that stay and for those that `label_map` replaces.
    fn stored_dtype(&self) -> DType {
        let ends = [self.label_map.first_key_value(), self.label_map.last_key_value()];
        let suits = |&dtype: &DType| {
            dtype.size() >= self.dtype.size()
                && ends.into_iter().flatten().all(|(&from, _)| dtype.holds(from as f64))
        };
        [DType::U8, DType::U16, DType::I32].into_iter().find(suits).unwrap_or(DType::I64)
    }

    /// Looks each run of equal pixels up once.
    fn write<P: Copy + PartialEq>(
        &self,
        pixels: &[P],
        out: &mut [u8],
        value_of: impl Fn(P) -> Result<i64>,
    ) -> Result<()> {
        with_element!(self.dtype, T => {
            let mut out = out.chunks_exact_mut(size_of::<T>());
            for run in pixels.chunk_by(|a, b| a == b) {
                let class = T::from_i64(self.class_of(value_of(run[0])?)?);
                for pixel in out.by_ref().take(run.len()) {
                    pixel.copy_from_slice(bytemuck::bytes_of(&class));
                }
            }
        });
        Ok(())
    }

    fn class_of(&self, value: i64) -> Result<i64> {
        let class = self.label_map.get(&value).copied().unwrap_or(value);
        if !self.dtype.holds(class as f64) {
            fail!(
                "it has the value {class}, which {} can't hold; set `mask_dtype` to a wider type, \
                 or replace the value in `label_map`",
                self.dtype
            );
        }
        Ok(class)
    }
}

fn samples<T: Element>(job: &Decode, color: Color) -> Result<Vec<T>> {
    let channels = job.header.extent(color, job.upright).channels;
    let mut values = codec::zeroed(job.window.height * job.window.width * channels)?;
    let job = Decode { color, lookup: None, ..job.clone() };
    codec::decode(&job, T::DTYPE, bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}

fn unlisted(color: [u8; 3]) -> Error {
    Error::failed(format!(
        "it has the colour {color:?}, which is not in `mask_colors`; add it there, and if it is no \
         class, have `label_map` replace its number with `ignore_index`"
    ))
}
