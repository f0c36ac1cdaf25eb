//! What an operator sees while one sample is planned.

use super::PlannedTensor;
use super::annotate::{Encoded, Labelled};
use super::code::calling::Request;
use super::job_list::JobList;
use crate::argument::{Argument, Arguments, DrawForm, DrawLog, Expr, Numbers, PortId, RngCounter};
use pasteup_data::{Dataset, Entry, Loaded};
use pasteup_ir::error::{Error, Result, fail};
use pasteup_ir::file::File;
use pasteup_ir::primitive::{Device, Job, JobId, Map, PerChannel, Primitive, Processor};
use pasteup_ir::random::{Key, Stream};
use pasteup_ir::tensor::{DType, Layout, Tensor, TensorInfo};
use smallvec::smallvec;
use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::OnceLock;

/// What one sample has on one port.
#[derive(Clone, Debug)]
pub enum PortValue {
    File(Encoded),
    Array(PlannedTensor),
    /// No value is needed: the port is unused, or the sample is a partner that skips this node.
    Absent,
    /// Planning failed on a branch. That is an error only if the sample takes the branch.
    Failed(Box<Error>),
}

impl PortValue {
    /// The job that makes it, if it is an array.
    pub fn job(&self) -> Option<JobId> {
        if let Self::Array(tensor) = self { Some(tensor.job) } else { None }
    }
}

/// How much annotation detail a run needs. Annotations that nothing reads aren't built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AnnotationLevel {
    Nothing,
    /// Annotations without crowds, whose outlines are long.
    Objects,
    Annotations,
    /// Annotations, with the instances that each step loses.
    Losses,
    /// Annotations and losses, plus the paste layout of the node with this index.
    Layout(usize),
}

/// Which sample is being planned.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub counter: RngCounter,
    /// The sample's index among those being planned. A preview may plan only part of a batch.
    pub slot: usize,
    /// How many of the batch's own samples are being planned. Partners come after them.
    pub planned: usize,
    /// The sample's index in the batch.
    pub index: usize,
    /// The size of its batch, which is below `batch_size` in a partial one.
    pub batch_len: usize,
    pub batch_size: usize,
    /// Whether it is a repeat that only fills a slot.
    pub is_padding: bool,
}

/// What a node without inputs is given for the sample.
pub enum Supply<'a> {
    Nothing,
    /// A data set, the sample's place in it, and its files.
    Read(&'a Dataset, usize, &'a Loaded),
    Fed(&'a Tensor),
    /// A list that a function node adds the sample's slot and request to, for the planner's call.
    Asking(&'a RefCell<Vec<(usize, Request)>>),
}

pub struct LowerContext<'a> {
    pub args: &'a Arguments,
    pub sample: Sample,
    pub supply: Supply<'a>,
    pub node: usize,
    pub device: Device,
    pub processor: Processor,
    /// Whether the graph's Python and CUDA code may run.
    pub allows_code: bool,
    pub key: Key,
    pub annotation_level: AnnotationLevel,
    /// Whether anything in the graph takes the port `oriented_boxes` of a Targets node.
    pub has_oriented_boxes: bool,
    /// The slot of the first partner that the data set supplies for this node and sample.
    pub first_partner: Option<usize>,
    /// The names of the node's ports.
    pub ports: &'a [String],
    /// For each of the node's ports, whether anything takes it.
    pub wanted: &'a [bool],
    /// The values of the nodes planned so far, by port and then by slot.
    pub data: &'a [Vec<PortValue>],
    pub jobs: JobList<'a>,
    /// Records draws, in debug mode and in previews.
    pub log: Option<&'a DrawLog>,
    /// The per-axis maximum of the batch's shapes on `input`, computed on first use.
    pub largest_input: &'a OnceLock<Result<TensorInfo>>,
}

/// Broadcasts a single value to all channels, or checks that there is one for each.
pub fn broadcast_channels(values: &[f64], channels: usize) -> Result<PerChannel<f64>> {
    match values {
        &[all] => Ok(smallvec![all; channels]),
        _ if values.len() == channels => Ok(values.into()),
        _ => fail!(
            "it has {} values for {channels} channels; give one, or one a channel",
            values.len()
        ),
    }
}

fn in_argument(name: &str) -> impl FnOnce(Error) -> Error {
    move |error| error.in_argument(name)
}

/// The error for a missing argument. The checker ensures required ones, so this is an operator's
/// bug.
fn absent(name: &str) -> Error {
    Error::failed(format!("the argument `{name}` has no value"))
}

impl<'a> LowerContext<'a> {
    /// A numeric argument's values for this sample; `None` if it is left out and has no default.
    pub fn numbers(&self, name: &str) -> Result<Option<Cow<'a, Numbers>>> {
        let Some(bound) = self.args.get(name) else { return Ok(None) };
        match &bound.argument {
            Argument::Numbers(Expr::Constant(numbers)) => Ok(Some(Cow::Borrowed(numbers))),
            Argument::Numbers(expr) => {
                let evaluated =
                    expr.evaluate(self.sample.counter, &|port| self.wired_numbers(port));
                let mut numbers = evaluated.map_err(in_argument(name))?;
                numbers.conform(bound.param).map_err(in_argument(name))?;
                if self.log.is_some() {
                    self.log(name, || DrawForm::of_argument(bound.param), &mut numbers.values);
                    numbers.conform(bound.param).map_err(in_argument(name))?;
                }
                Ok(Some(Cow::Owned(numbers)))
            }
            _ => Ok(None),
        }
    }

    fn wired_numbers(&self, port: PortId) -> Result<Numbers> {
        match self.known(self.tensor_at(port, self.sample.slot)?.job) {
            Some(tensor) => Numbers::from_wire(tensor),
            None => fail!("its wire carries an image, which an argument can't take"),
        }
    }

    pub fn optional<const N: usize>(&self, name: &str) -> Result<Option<[f64; N]>> {
        Ok(self.numbers(name)?.and_then(|numbers| numbers.values.first_chunk().copied()))
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        self.optional(name)?.map(|[value]| value).ok_or_else(|| absent(name))
    }

    pub fn pair(&self, name: &str) -> Result<[f64; 2]> {
        self.optional(name)?.ok_or_else(|| absent(name))
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.number(name)? != 0.0)
    }

    pub fn choice(&self, name: &str) -> Result<&'static str> {
        self.args.choice_at(name, self.number(name)?).ok_or_else(|| absent(name))
    }

    pub fn per_channel(&self, name: &str, channels: usize) -> Result<PerChannel<f64>> {
        let numbers = self.numbers(name)?.ok_or_else(|| absent(name))?;
        broadcast_channels(&numbers.values, channels).map_err(in_argument(name))
    }

    /// The node's own random numbers for this sample.
    pub fn stream(&self) -> Stream {
        self.sample.counter.stream(self.key)
    }

    /// Attributes an error to a file of this sample.
    pub fn blame(&self, file: &File, error: Error) -> Error {
        error.in_file(&file.path).in_slot(self.sample.slot)
    }

    pub fn datum(&self, name: &str) -> Option<&'a PortValue> {
        self.args.inputs(name).first().map(|&port| &self.data[port][self.sample.slot])
    }

    /// A reader's sample.
    pub fn read(&self) -> Result<(&'a Entry, Encoded)> {
        let Supply::Read(dataset, index, loaded) = self.supply else { fail!("no file was read") };
        let entry = &dataset.entries[index];
        let labelled = (self.annotation_level != AnnotationLevel::Nothing)
            .then(|| Labelled::new(dataset, index, loaded));
        Ok((entry, Encoded { file: loaded.file.clone(), labelled: labelled.map(Box::new) }))
    }

    pub fn array(&self, name: &str) -> Result<&'a PlannedTensor> {
        self.tensor_at(
            *self.args.inputs(name).first().ok_or_else(|| absent(name))?,
            self.sample.slot,
        )
    }

    pub fn tensor_at(&self, port: PortId, slot: usize) -> Result<&'a PlannedTensor> {
        match &self.data[port][slot] {
            PortValue::Array(tensor) => Ok(tensor),
            PortValue::Failed(error) => Err(Error::clone(error)),
            _ => fail!("it needs an image, not a file; put a Decode node before it"),
        }
    }

    /// This sample's image on the wire `input`.
    pub fn image(&self) -> Result<(&'a PlannedTensor, TensorInfo)> {
        let tensor = self.array("input")?;
        Ok((tensor, self.image_info(tensor.job)?.clone()))
    }

    pub fn image_info(&self, job: JobId) -> Result<&TensorInfo> {
        let info = self.info(job);
        if info.layout == Layout::Plain || info.shape.contains(&0) {
            fail!("it needs an image with 2 or 3 axes and at least one pixel, not {info}");
        }
        Ok(info)
    }

    pub fn info(&self, job: JobId) -> &TensorInfo {
        &self.jobs[job].output
    }

    /// A job's values, if it is a constant and so known while planning.
    pub fn known(&self, job: JobId) -> Option<&Tensor> {
        match &self.jobs[job].work {
            Primitive::Constant(tensor) => Some(tensor),
            _ => None,
        }
    }

    pub fn emit(&mut self, work: Primitive, output: TensorInfo) -> Result<JobId> {
        // An image with windows is checked once its crops are known.
        if !matches!(&work, Primitive::Decode(decode) if decode.header.has_windows) {
            output.check_size()?;
        }
        let (device, node, slot) = (self.device, self.node, self.sample.slot);
        let range = self.inherited_range(&work, output.dtype);
        Ok(self.jobs.push(Job { work, output, range, device, node, slot, is_fused: false }))
    }

    pub fn emit_tensor(&mut self, tensor: Tensor) -> Result<PortValue> {
        let info = tensor.info().clone();
        self.emit(Primitive::Constant(tensor), info)
            .map(|job| PlannedTensor { job, annotations: None }.into())
    }

    /// Emits a constant job with these values.
    pub fn emit_numbers(
        &mut self,
        info: TensorInfo,
        values: impl IntoIterator<Item = f64>,
    ) -> Result<JobId> {
        info.check_size()?;
        self.emit(Primitive::Constant(Tensor::from_numbers(info.clone(), values.into_iter())), info)
    }

    pub fn emit_integer(&mut self, value: impl TryInto<i32>) -> Result<PortValue> {
        let Ok(value) = value.try_into() else { fail!("a number is too large for its I32 port") };
        self.emit_tensor(Tensor::from_vec(TensorInfo::plain(DType::I32, &[]), vec![value]))
    }

    /// Converts an array's type and layout. Returns the input job if both already match.
    pub fn recast(&mut self, input: JobId, dtype: DType, layout: Layout) -> Result<JobId> {
        let info = self.info(input);
        if (dtype, layout) == (info.dtype, info.layout) {
            return Ok(input);
        }
        let extent = info.extent();
        let output = match layout {
            Layout::Plain => TensorInfo { dtype, ..info.clone() },
            Layout::Hwc | Layout::Chw | Layout::Hw => TensorInfo::image(dtype, layout, extent),
        };
        self.emit(Primitive::Map(Map::inside(input, [0; 2], extent.channels)), output)
    }
}
