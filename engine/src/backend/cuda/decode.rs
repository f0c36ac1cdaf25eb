//! Which JPEG files go to nvJPEG, and what happens when it refuses some.

use super::driver::Stream;
use super::nvjpeg::{Decoder, Request};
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
) -> Vec<bool> {
    let outcome = decoder.decode(requests, channels, stream);
    if let Err(error) = &outcome
        && super::tune("T_LOUD", 0) == 1
    {
        eprintln!("{error} for {}: {:?}", requests.len(), requests[0].window);
    }
    if outcome.is_ok() || requests.len() == 1 {
        return vec![outcome.is_ok(); requests.len()];
    }
    requests
        .chunks(requests.len().div_ceil(2))
        .flat_map(|half| queue(decoder, half, channels, stream))
        .collect()
}
