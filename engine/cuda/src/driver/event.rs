//! Points in the GPU's work: pasteup's own, and the end of other libraries'.

use super::api::{Api, Handle, Status};
use super::{Context, output};
use pasteup_ir::error::Result;
use pasteup_ir::parallel::lock;
use std::ffi::c_uint;
use std::sync::Arc;
use std::time::Duration;

pub struct Event {
    api: &'static Api,
    pub(super) raw: Handle,
}

impl Event {
    pub(super) const TIMED: c_uint = 0;
    /// Waiting for such an event sleeps, where waiting for a stream would spin.
    pub(super) const BLOCKING_SYNC: c_uint = 1;
    const UNTIMED: c_uint = 2;

    pub(super) fn new(api: &'static Api, flags: c_uint) -> Result<Self> {
        // SAFETY: it writes one handle.
        let raw = output(Handle::NULL, |raw| unsafe { (api.cuEventCreate)(raw, flags) })?;
        Ok(Self { api, raw })
    }

    /// The time from `start` to this event. Both have happened.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        // SAFETY: both events are alive, and it writes one float.
        let milliseconds = output(0.0, |time| unsafe {
            (self.api.cuEventElapsedTime)(time, start.raw, self.raw)
        })?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is ours; the driver frees it once it has happened.
        let _ = unsafe { (self.api.cuEventDestroy_v2)(self.raw) };
    }
}

/// The end of the work that another library had queued at some moment.
#[derive(Clone, Default)]
pub struct Fence(pub(super) Arc<[Event]>);

impl Fence {
    /// A fence after the work on `streams`, which are handles that are never destroyed, with 0 for
    /// the default stream. It holds no one up.
    ///
    /// If the streams are unknown, or one is being captured and so can't be asked, it waits for the
    /// whole GPU instead.
    pub fn after(context: &Context, streams: Option<&[usize]>) -> Result<Self> {
        context.enter()?;
        match streams.and_then(|streams| unfinished_work(context, streams)) {
            Some(events) => Ok(Self(events.into())),
            None => wait_for_all_streams(context.api).map(|()| Self::default()),
        }
    }
}

/// An event for each of the streams that is busy.
fn unfinished_work(context: &Context, streams: &[usize]) -> Option<Vec<Event>> {
    let (api, mut spare) = (context.api, lock(&context.spare_events));
    let record = |&stream: &usize| {
        let stream = Handle(std::ptr::with_exposed_provenance_mut(stream));
        // SAFETY: the stream is alive, and it writes one int.
        let capture = || output(0, |status| unsafe { (api.cuStreamIsCapturing)(stream, status) });
        let outside_capture = || matches!(capture(), Ok(0)).then_some(());
        let event = spare.pop().or_else(|| Event::new(api, Event::UNTIMED).ok())?;
        outside_capture()?;
        // SAFETY: the event and the stream are alive.
        unsafe { (api.cuEventRecord)(event.raw, stream) }.result().ok()?;
        // A capture may have just begun. Recording does it no harm, but using that event would.
        outside_capture().map(|()| event)
    };
    let mut unfinished = Vec::new();
    for event in streams.iter().map(record).collect::<Option<Vec<_>>>()? {
        // SAFETY: the event is alive. If it fell into a capture that is over, the query fails.
        match unsafe { (api.cuEventQuery)(event.raw) } {
            Status::SUCCESS => spare.push(event),
            Status::NOT_READY => unfinished.push(event),
            _ => return None,
        }
    }
    Some(unfinished)
}

/// `cuMemFree` waits for every stream and, unlike `cuCtxSynchronize` and `cuCtxRecordEvent`, leaves
/// captures intact. Other threads can't launch meanwhile.
fn wait_for_all_streams(api: &Api) -> Result<()> {
    // SAFETY: the allocation is this function's alone.
    unsafe { (api.cuMemFree_v2)(output(0, |address| (api.cuMemAlloc_v2)(address, 1))?) }.result()
}
