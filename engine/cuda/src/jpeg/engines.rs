//! Which JPEG files go to nvJPEG, and what happens when it refuses some.

use super::nvjpeg::{Decoder, NvJpeg, Request};
use crate::driver::{Context, Stream};
use pasteup_ir::error::{Error, Result, fail};
use pasteup_ir::primitive::{Color, Decode};
use std::cmp::Reverse;
use std::collections::{BTreeMap, btree_map::Entry};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};

/// The sides that nvJPEG is given. Its engines stop at the upper end, and gain nothing below the lower.
const SIDES: std::ops::RangeInclusive<usize> = 32..=16_384;

/// What the files of one call share. Where subsampling is mixed, nvJPEG converts each image's
/// colours in a launch of its own, at a quarter of the speed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kind {
    stored_channels: usize,
    mcu: [usize; 2],
    channels: usize,
}

/// The request for a baseline JPEG that nvJPEG should take, still without its target.
pub fn call(decode: &Decode) -> Option<Call> {
    let (stored, jpeg) = (decode.header.extent(Color::Any, false), decode.header.baseline_jpeg()?);
    let suits = decode.prefers_hw_decoder
        && !(decode.upright && decode.header.turns())
        && SIDES.contains(&stored.height)
        && SIDES.contains(&stored.width);
    let channels = decode.header.extent(decode.color, false).channels;
    let kind = Kind { stored_channels: stored.channels, mcu: jpeg.mcu, channels };
    suits.then(|| (kind, Request { file: decode.file.clone(), window: decode.window, target: 0 }))
}

pub type Call = (Kind, Request);

/// One prefetch worker's files, and where to say of each whether nvJPEG took it.
type Order = (Vec<Call>, SyncSender<Result<Vec<bool>>>);

/// A thread that feeds the card's JPEG engines for all prefetch workers. Calls from several threads slow each
/// other down, and a call of few files leaves most engines waiting for its largest.
pub struct Engines(Sender<Order>);

/// No more orders are joined to this many files, which bounds nvJPEG's memory.
const FULL_CALL: usize = 128;

impl Engines {
    pub fn start(context: Arc<Context>) -> Result<Self> {
        let library = Arc::new(NvJpeg::load(context.clone())?);
        let stream = Stream::new(context.clone())?;
        let mut feeder = Feeder { context, library, stream, decoders: BTreeMap::new() };
        let (sender, orders) = channel();
        let thread = std::thread::Builder::new().name("pasteup-nvjpeg".into());
        match thread.spawn(move || feeder.serve(&orders)) {
            Ok(_) => Ok(Self(sender)),
            Err(cause) => fail!("nvJPEG's thread cannot start: {cause}"),
        }
    }

    /// Starts on the files. Nothing uses their targets until the returned function has been called.
    pub fn order(&self, calls: Vec<Call>) -> impl FnOnce() -> Result<Vec<bool>> + use<> {
        let (reply, answer) = sync_channel(1);
        // If the thread is gone, so is `reply`, and that is reported below.
        let _ = self.0.send((calls, reply));
        move || answer.recv().unwrap_or_else(|_| Err(Error::fault("nvJPEG stopped")))
    }
}

struct Feeder {
    context: Arc<Context>,
    library: Arc<NvJpeg>,
    stream: Stream,
    decoders: BTreeMap<Kind, Decoder>,
}

impl Feeder {
    fn serve(&mut self, orders: &Receiver<Order>) {
        for (mut calls, reply) in orders {
            let mut replies = vec![(0..calls.len(), reply)];
            while calls.len() < FULL_CALL
                && let Ok((more, reply)) = orders.try_recv()
            {
                replies.push((calls.len()..calls.len() + more.len(), reply));
                calls.extend(more);
            }
            let taken = self.decode(&calls);
            // Also after an error, as the engines may still be writing.
            let taken = self.stream.wait().and(taken);
            for (own, reply) in replies {
                let _ = reply.send(taken.clone().map(|taken| taken[own].to_vec()));
            }
        }
    }

    fn decode(&mut self, calls: &[Call]) -> Result<Vec<bool>> {
        self.context.enter()?;
        // With the large files first, the engines finish together.
        let mut order: Vec<usize> = (0..calls.len()).collect();
        order.sort_by_key(|&at| (calls[at].0, Reverse(calls[at].1.file.bytes.len())));
        let mut taken = vec![false; calls.len()];
        for alike in order.chunk_by(|&a, &b| calls[a].0 == calls[b].0) {
            let kind = calls[alike[0]].0;
            let decoder = match self.decoders.entry(kind) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(Decoder::new(self.library.clone())?),
            };
            let requests: Vec<&Request> = alike.iter().map(|&at| &calls[at].1).collect();
            let outcomes = queue(decoder, &requests, kind.channels, &mut self.stream)?;
            alike.iter().zip(outcomes).for_each(|(&at, outcome)| taken[at] = outcome);
        }
        Ok(taken)
    }
}

/// One odd file fails its whole call. Halving the call finds it, so its neighbours still get the
/// decoder that they would get in any other batch.
fn queue(
    decoder: &mut Decoder,
    requests: &[&Request],
    channels: usize,
    stream: &mut Stream,
) -> Result<Vec<bool>> {
    let taken = decoder.decode(requests, channels, stream)?;
    if taken || requests.len() == 1 {
        return Ok(vec![taken; requests.len()]);
    }
    let mut taken = Vec::new();
    for half in requests.chunks(requests.len().div_ceil(2)) {
        stream.wait()?;
        taken.extend(queue(decoder, half, channels, stream)?);
    }
    Ok(taken)
}
