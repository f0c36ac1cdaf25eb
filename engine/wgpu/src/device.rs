//! An open device: its errors as messages, and waiting for it.

use super::pipelines::Pipelines;
use super::{Limits, lock};
use pasteup_ir::error::{Error, Result, fail};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Poll, Waker};
use wgpu::{Buffer, BufferUsages, ErrorFilter, Features, PollType};

pub struct Device {
    pub raw: wgpu::Device,
    pub queue: wgpu::Queue,
    pub info: wgpu::AdapterInfo,
    pub limits: Limits,
    pub pipelines: Pipelines,
    /// Stands in for a buffer that a dispatch doesn't read.
    pub blank: Buffer,
    /// Why the device can no longer be used.
    loss: Arc<OnceLock<String>>,
}

pub fn buffer(device: &wgpu::Device, bytes: usize, usage: BufferUsages) -> Buffer {
    let size = bytes as u64;
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    })
}

fn explained(error: &wgpu::Error) -> Error {
    Error::failed(match error {
        wgpu::Error::OutOfMemory { .. } => "the GPU is out of memory; lower the batch size".into(),
        _ => format!("wgpu refused some work; please report this bug: {error}"),
    })
}

impl Device {
    pub async fn open(adapter: &wgpu::Adapter, ceiling: Limits) -> Result<Self> {
        let info = adapter.get_info();
        let request = wgpu::DeviceDescriptor {
            required_features: adapter.features() & Features::TIMESTAMP_QUERY,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (raw, queue) = adapter
            .request_device(&request)
            .await
            .map_err(|cause| Error::failed(format!("wgpu cannot open {}: {cause}", info.name)))?;
        let loss = Arc::new(OnceLock::new());
        let (on_loss, on_error) = (loss.clone(), loss.clone());
        raw.set_device_lost_callback(move |reason, message| {
            on_loss
                .get_or_init(|| if message.is_empty() { format!("{reason:?}") } else { message });
        });
        // wgpu's default handler would panic.
        raw.on_uncaptured_error(Arc::new(move |error| {
            on_error.get_or_init(|| explained(&error).to_string());
        }));
        Ok(Self {
            pipelines: Pipelines::new(&raw),
            blank: buffer(&raw, 16, BufferUsages::STORAGE | BufferUsages::COPY_SRC),
            limits: ceiling.within(adapter),
            raw,
            queue,
            info,
            loss,
        })
    }

    pub fn has_timestamps(&self) -> bool {
        self.raw.features().contains(Features::TIMESTAMP_QUERY)
    }

    pub fn is_lost(&self) -> bool {
        self.loss.get().is_some()
    }

    pub fn destroy(&self) {
        self.raw.destroy();
        self.poll(None);
    }

    fn check(&self) -> Result<()> {
        match self.loss.get() {
            Some(cause) => fail!(
                "the GPU was lost ({cause}); if that happens again, lower the batch size or choose the back end `cpu`"
            ),
            None => Ok(()),
        }
    }

    /// Runs `calls` inside error scopes, as wgpu reports errors asynchronously.
    pub async fn guarded<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check()?;
        let [memory, internal, validation] =
            [ErrorFilter::OutOfMemory, ErrorFilter::Internal, ErrorFilter::Validation]
                .map(|filter| self.raw.push_error_scope(filter));
        let outcome = calls();
        let [validation, internal, memory] =
            [validation, internal, memory].map(|scope| scope.pop());
        // A failed allocation causes validation errors later, so it is reported first.
        let outcome = match memory.await.or(internal.await).or(validation.await) {
            Some(error) => Err(explained(&error)),
            None => outcome,
        };
        if outcome.is_err() {
            self.probe().await;
        }
        self.check().and(outcome)
    }

    /// Tests for a lost device, whose new buffers are invalid. The loss callback can come after the
    /// errors that the loss causes.
    async fn probe(&self) {
        let scope = self.raw.push_error_scope(ErrorFilter::Validation);
        self.queue.write_buffer(&buffer(&self.raw, 4, BufferUsages::COPY_DST), 0, &[0; 4]);
        if scope.pop().await.is_some() {
            self.loss.get_or_init(|| "it takes no more work".into());
        }
    }

    /// Submits the commands, and maps the buffer that they fill for reading.
    pub async fn submit_and_map(
        &self,
        commands: impl FnOnce(&mut wgpu::CommandEncoder) -> Buffer,
    ) -> Result<Buffer> {
        let shared = Arc::new(Mutex::new((None, None::<Waker>)));
        let for_callback = shared.clone();
        let submit = || {
            let mut encoder = self.raw.create_command_encoder(&Default::default());
            let buffer = commands(&mut encoder);
            let submission = self.queue.submit([encoder.finish()]);
            buffer.map_async(wgpu::MapMode::Read, .., move |outcome| {
                let mut state = lock(&for_callback);
                state.0 = Some(outcome);
                state.1.take().into_iter().for_each(Waker::wake);
            });
            Ok((buffer, submission))
        };
        let (buffer, submission) = self.guarded(submit).await?;
        self.poll(Some(submission));
        self.check()?;
        let mapped = std::future::poll_fn(|context| {
            let mut state = lock(&shared);
            state.1 = Some(context.waker().clone());
            state.0.take().map_or(Poll::Pending, Poll::Ready)
        });
        let mapped = mapped.await;
        let explain = |cause| Error::failed(format!("cannot read from the GPU: {cause}"));
        self.guarded(|| mapped.map(|()| buffer).map_err(explain)).await
    }

    /// Waits for one submission or all, so that wgpu runs its callbacks. In a browser, which runs
    /// them itself, this returns at once.
    fn poll(&self, submission_index: Option<wgpu::SubmissionIndex>) {
        let wait = PollType::Wait { submission_index, timeout: None };
        // wgpu panics if it finds the device lost while it waits.
        let cause = match catch_unwind(AssertUnwindSafe(|| self.raw.poll(wait))) {
            Ok(Ok(_)) => return,
            Ok(Err(error)) => error.to_string(),
            Err(_) => "it stopped answering".into(),
        };
        self.loss.get_or_init(|| cause);
    }
}
