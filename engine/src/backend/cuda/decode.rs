//! Which JPEG files go to nvJPEG, and what happens when it refuses some.

use super::driver::Stream;
use super::nvjpeg::{Decoder, Request};
use crate::error::Result;
use crate::primitive::{Color, Job, Work};
use crate::tensor::DType;

/// The sides that nvJPEG is given. Its engines stop at the upper end; the CPU is quicker below the lower.
const SIDES: std::ops::RangeInclusive<usize> = 32..=16_384;

/// The request for a job that nvJPEG should take, still without its target.
pub fn request(job: &Job) -> Option<Request<'_>> {
    let Work::Decode(decode) = &job.work else { return None };
    let whole = decode.header.extent(decode.color, false);
    let suits = decode.prefers_gpu
        && decode.header.plain_jpeg().is_some()
        && job.output.dtype == DType::U8
        && matches!(decode.color, Color::Rgb | Color::Gray | Color::Any)
        && !(decode.upright && decode.header.turns())
        && SIDES.contains(&whole.height)
        && SIDES.contains(&whole.width);
    suits.then_some(Request { bytes: &decode.file.bytes, window: decode.window, target: 0 })
}

/// Queues the requests, and says of each whether nvJPEG took it.
///
/// One odd file fails its whole batch. Halving the batch finds it, so its neighbours still get the
/// decoder that they would get in any other batch.
pub fn queue(
    decoder: &mut Decoder,
    requests: &[Request<'_>],
    channels: usize,
    stream: &mut Stream,
) -> Result<Vec<bool>> {
    let taken = decoder.decode(requests, channels, stream)?;
    if taken || requests.len() == 1 {
        return Ok(vec![taken; requests.len()]);
    }
    let (first, second) = requests.split_at(requests.len() / 2);
    Ok([queue(decoder, first, channels, stream)?, queue(decoder, second, channels, stream)?]
        .concat())
}
