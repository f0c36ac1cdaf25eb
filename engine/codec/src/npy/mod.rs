//! NumPy's `.npy` files.
//!
//! The header is not left to `npyz`: that refuses Python 2's `3L`, which NumPy still reads, spells
//! shapes differently from NumPy, and needs a dependency in assembly for its parser.

mod window;

pub use window::whole_image;
pub(crate) use window::{decode_window, last_byte_of_image, window_ranges};

use half::f16;
use pasteup_ir::error::{Error, Result, fail};
use pasteup_ir::tensor::{DType, Element, Shape, Tensor, TensorInfo};
use std::io::Write;

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit.
const MAX_AXES: usize = 64;

/// Reads an array of numbers or booleans. A type that tensors lack goes to the nearest one: bool to
/// U8, int8 to I16, uint32 and uint64 to I64, float64 to F32. A value that it can't hold is an error.
pub fn read(bytes: &[u8]) -> Result<Tensor> {
    let (header, data) = Header::read(bytes)?;
    convert(&header, data)
}

fn convert(header: &Header, data: &[u8]) -> Result<Tensor> {
    match header.kind.as_str() {
        "b1" => header.load(data, |[byte]| u8::from(byte != 0)),
        "u1" => header.load(data, u8::from_le_bytes),
        "i1" => header.load(data, |bytes| i16::from(i8::from_le_bytes(bytes))),
        "u2" => header.load(data, u16::from_le_bytes),
        "i2" => header.load(data, i16::from_le_bytes),
        "u4" => header.load(data, |bytes| i64::from(u32::from_le_bytes(bytes))),
        "i4" => header.load(data, i32::from_le_bytes),
        "u8" => {
            if let Some(value) =
                header.stored(data)?.map(u64::from_le_bytes).find(|&value| value > i64::MAX as u64)
            {
                fail!(
                    "its value {value} is past I64's range; save it with `array.view(numpy.int64)` to keep its bits"
                );
            }
            header.load(data, i64::from_le_bytes)
        }
        "i8" => header.load(data, i64::from_le_bytes),
        "f2" => header.load(data, f16::from_le_bytes),
        "f4" => header.load(data, f32::from_le_bytes),
        "f8" => {
            check_doubles(header.stored(data)?.map(f64::from_le_bytes))?;
            header.load(data, |bytes| f64::from_le_bytes(bytes) as f32)
        }
        other => {
            fail!("the npy type {other:?} is not supported; save integers, floats or booleans")
        }
    }
}

/// Fails on float64 values that F32 would clamp, or change by a whole unit or more.
fn check_doubles(values: impl Iterator<Item = f64> + Clone) -> Result<()> {
    const MAX_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    let mut finite = values.filter(|value| value.is_finite());
    if let Some(value) = finite.clone().find(|&value| (value as f32).is_infinite()) {
        fail!("its value {value:?} is past F32's range; replace it, or scale the array");
    }
    // Timestamps and ids are this large, and F32 would merge neighbours that are whole units apart.
    let is_moved =
        |&value: &f64| value.abs() <= MAX_EXACT && (f64::from(value as f32) - value).abs() >= 1.0;
    if let Some(value) = finite.find(is_moved) {
        fail!(
            "it holds float64, and F32 would round {value} by a whole unit or more; save it as \
             int64, or as float32 to round it"
        );
    }
    Ok(())
}

/// Writes a tensor in row-major order. Errors don't name the file; the caller knows it.
///
/// NumPy has no BF16, so that is written as F32, which holds each of its values.
pub fn write(tensor: &Tensor, to: &mut impl Write) -> Result<()> {
    if tensor.dtype() == DType::BF16 {
        return write(&tensor.bf16_as_f32()?, to);
    }
    let data = tensor.bytes()?;
    to.write_all(&header_bytes(tensor.info()))
        .and_then(|()| to.write_all(&data))
        .map_err(|error| Error::failed(error.to_string()))
}

fn header_bytes(info: &TensorInfo) -> Vec<u8> {
    let kind = match info.dtype {
        DType::U8 | DType::U16 => 'u',
        DType::I16 | DType::I32 | DType::I64 => 'i',
        DType::F16 | DType::BF16 | DType::F32 => 'f',
    };
    let size = info.dtype.size();
    let order = match size {
        1 => '|',
        _ if cfg!(target_endian = "big") => '>',
        _ => '<',
    };
    let axes: Vec<String> = info.shape.iter().map(usize::to_string).collect();
    let shape = axes.join(", ") + if axes.len() == 1 { "," } else { "" };
    let text =
        format!("{{'descr': '{order}{kind}{size}', 'fortran_order': False, 'shape': ({shape}), }}");
    // Spaces and a newline bring the data to a multiple of 64 bytes.
    let prefix = MAGIC.len() + 4;
    let length = (prefix + text.len() + 1).next_multiple_of(64) - prefix;
    let text = format!("{text:<0$}\n", length - 1);
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), text.as_bytes()].concat()
}

fn truncated() -> Error {
    Error::failed("the npy file is truncated; copy it again or remove it")
}

/// Splits what follows the magic string into the header's text and the data.
fn split_header(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    match *bytes {
        [1, _, a, b, ref rest @ ..] => rest.split_at_checked(u16::from_le_bytes([a, b]).into()),
        [_, _, a, b, c, d, ref rest @ ..] => {
            rest.split_at_checked(u32::from_le_bytes([a, b, c, d]) as usize)
        }
        _ => None,
    }
}

struct Header {
    /// NumPy's type code, such as `f4`.
    kind: String,
    big_endian: bool,
    fortran_order: bool,
    shape: Shape,
}

impl Header {
    /// A file's header, and the bytes after it.
    fn read(bytes: &[u8]) -> Result<(Self, &[u8])> {
        let Some(rest) = bytes.strip_prefix(MAGIC) else {
            fail!("not an npy file; save the array with numpy.save");
        };
        let (text, data) = split_header(rest).ok_or_else(truncated)?;
        let Some(header) = Self::parse(&String::from_utf8_lossy(text)) else {
            fail!("the npy header does not describe a plain array; save one with numpy.save");
        };
        Ok((header, data))
    }

    /// Reads a Python dictionary: `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
    fn parse(text: &str) -> Option<Self> {
        let text: String = text.replace('"', "'").split_whitespace().collect();
        let after = |start: &str| Some(text.split_once(start)?.1);
        let descr = after("'descr':'")?.split_once('\'')?.0;
        let axes = after("'shape':(")?.split_once(')')?.0.split_terminator(',');
        // Python 2 wrote long integers as `3L`.
        let axes = axes.take(MAX_AXES + 1).map(|axis| axis.trim_end_matches('L').parse().ok());
        Some(Self {
            kind: descr.trim_start_matches(['<', '>', '|', '=']).chars().take(16).collect(),
            big_endian: descr.starts_with('>'),
            fortran_order: after("'fortran_order':")?.starts_with("True"),
            shape: axes.collect::<Option<Shape>>().filter(|shape| shape.len() <= MAX_AXES)?,
        })
    }

    /// Each element's little-endian bytes, in row-major order.
    fn stored<const SIZE: usize>(
        &self,
        data: &[u8],
    ) -> Result<impl Iterator<Item = [u8; SIZE]> + Clone> {
        let count = self.shape.iter().fold(1, |count: usize, &axis| count.saturating_mul(axis));
        let stored = data.as_chunks::<SIZE>().0.get(..count).ok_or_else(truncated)?;
        Ok(stored.iter().enumerate().map(move |(index, &in_order)| {
            let mut bytes =
                if self.fortran_order { stored[self.fortran_index(index)] } else { in_order };
            if self.big_endian {
                bytes.reverse();
            }
            bytes
        }))
    }

    fn load<const SIZE: usize, T: Element>(
        &self,
        data: &[u8],
        from_little_endian: impl Fn([u8; SIZE]) -> T,
    ) -> Result<Tensor> {
        let info = TensorInfo::plain(T::DTYPE, &self.shape);
        info.check_size()?;
        let stored = self.stored(data)?;
        let values = match self.fortran_order || self.big_endian {
            true => stored.map(from_little_endian).collect(),
            // The usual order, as a loop that vectorises.
            false => data.as_chunks().0[..info.elements()]
                .iter()
                .copied()
                .map(from_little_endian)
                .collect(),
        };
        Ok(Tensor::from_vec(info, values))
    }

    /// Where column-major order keeps the element that row-major order has at `index`.
    fn fortran_index(&self, mut index: usize) -> usize {
        self.shape.iter().rev().fold(0, |stored, &axis| {
            let position = index % axis;
            index /= axis;
            stored * axis + position
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
        let text =
            format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}}}\n");
        [MAGIC, &[2, 0], &(text.len() as u32).to_le_bytes(), text.as_bytes(), data].concat()
    }

    #[test]
    fn every_type_and_rank_comes_back() {
        for dtype in DType::ALL {
            for shape in [&[][..], &[3], &[0, 2], &[2, 3, 4]] {
                let numbers = |dtype| {
                    let info = TensorInfo::plain(dtype, shape);
                    Tensor::from_numbers(info.clone(), (0..info.elements()).map(|n| n as f64))
                };
                let tensor = numbers(dtype);
                let mut bytes = Vec::new();
                write(&tensor, &mut bytes).unwrap();
                let expected = numbers(if dtype == DType::BF16 { DType::F32 } else { dtype });
                assert_eq!((bytes.len() - expected.info().byte_len()) % 64, 0);
                let back = read(&bytes).unwrap();
                assert_eq!(
                    (back.info(), back.bytes().unwrap()),
                    (expected.info(), expected.bytes().unwrap())
                );
            }
        }
    }

    #[test]
    fn foreign_orders_and_types_are_converted() {
        let data = [0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6];
        let tensor = read(&file("'>i2'", "True", "(2, 3)", &data)).unwrap();
        assert_eq!(tensor.to_vec::<i16>().unwrap(), [1, 2, 3, 4, 5, 6]);
        let tensor = read(&file("'<u8'", "False", "()", &i64::MAX.to_le_bytes())).unwrap();
        assert_eq!(tensor.to_vec::<i64>().unwrap(), [i64::MAX]);
    }

    #[test]
    fn bad_files_say_why() {
        for (bytes, message) in [
            (b"PK".to_vec(), "not an npy file"),
            (file("'<f4'", "False", "(3,)", &[0; 11]), "truncated"),
            (file("'<f4'", "False", "(4000000000, 4000000000)", &[]), "past the limit"),
            (file("'<u8'", "False", "()", &[0xFF; 8]), "18446744073709551615 is past I64's range"),
            (
                file("'<f8'", "False", "()", &(-1e300f64).to_le_bytes()),
                "-1e300 is past F32's range",
            ),
            (
                file("'>f8'", "False", "()", &20180000123f64.to_be_bytes()),
                "round 20180000123 by a whole unit or more; save it as int64",
            ),
            (file("'|O'", "False", "(1,)", &[]), "type \"O\" is not supported"),
            (file("[('a', '<f4')]", "False", "(1,)", &[]), "not describe a plain array"),
        ] {
            let error = read(&bytes).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
