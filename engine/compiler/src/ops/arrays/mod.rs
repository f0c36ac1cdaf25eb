//! The operators that take arrays of any rank, be they images or not.

pub(super) mod cast;
mod elementwise;
pub mod expression;
mod form;
pub mod join;
pub mod normalize;
pub mod reshape;
pub mod slice;
pub mod statistics;
mod strided;
pub mod transpose;
pub mod whole;

use super::wire_type::Side;
use super::*;
use crate::argument::Numbers;
use crate::schema::Category;
use form::PartialShape;
use pasteup_ir::error::fail;
use pasteup_ir::primitive::{JobId, Primitive};
use pasteup_ir::tensor::{DType, Layout, Shape, Tensor, TensorInfo};
use std::borrow::Cow;

pub const INPUT: Param =
    Param::input("input", Carries::Array).about("The image or numbers.").required();

pub const PORTS: &[Port] =
    &[Port { name: "values", summary: "The result.", carries: Carries::Array }];

/// The empty layout is that of a plain array, which is not an image.
const LAYOUTS: &[&str] = &["HWC", "CHW", "HW", ""];

const fn axis_list(name: &'static str, summary: &'static str) -> Param {
    Param::int(name).about(summary).arity(Arity::List).range(-32.0, 31.0).slider(0.0, 3.0).fixed()
}

/// The values of a list that is the same for all samples. It is empty if it is left out.
fn fixed_list<'a>(args: &'a Arguments, name: &str) -> &'a [f64] {
    args.constant(name).unwrap_or_default()
}

/// The values of list arguments, or `None` if any varies by sample. Omitted ones are `None` items.
fn constant_lists<'a, const N: usize>(
    args: &'a Arguments,
    names: [&str; N],
) -> Option<[Option<&'a [f64]>; N]> {
    let is_known = |name: &&str| !args.given(name) || args.constant(name).is_some();
    names.iter().all(is_known).then(|| names.map(|name| args.constant(name)))
}

fn stated_layout(args: &Arguments, name: &str, rank: usize) -> Result<Option<Layout>> {
    let Some(stated) = args.constant_choice(name) else { return Ok(None) };
    if !stated.is_empty() && stated.len() != rank {
        fail!("the result has {rank} axes, which `{name}: {stated:?}` doesn't fit");
    }
    Ok(Some(Layout::from_name(stated).unwrap_or(Layout::Plain)))
}

impl<'a> LowerContext<'a> {
    /// This sample's values of several arguments.
    fn lists<const N: usize>(&self, names: [&str; N]) -> Result<[Option<Cow<'a, Numbers>>; N]> {
        let mut lists = [const { None }; N];
        for (list, name) in lists.iter_mut().zip(names) {
            *list = self.numbers(name)?;
        }
        Ok(lists)
    }

    /// Gives `job` the annotations of `from` if `stays` says that no pixel moved. Plain arrays get
    /// none.
    fn inherit(&self, from: &PlannedTensor, job: JobId, stays: bool) -> Result<Ports<PortValue>> {
        let (before, after) = (self.info(from.job), self.info(job));
        let size = |info: &TensorInfo| [info.extent().height, info.extent().width];
        let is_image = after.layout != Layout::Plain && after.elements() > 0;
        if is_image && stays && size(before) == size(after) {
            return Ok(one(from.with_pixels(job).into()));
        }
        if is_image
            && from.annotations.as_ref().is_some_and(|annotations| annotations.has_spatial_labels())
        {
            fail!(
                "it makes {after} of the annotated {before}, and the annotations can't follow; to \
                 drop them, first make the image plain numbers with Reshape(layout: \"\")"
            );
        }
        Ok(one(PlannedTensor { job, annotations: None }.into()))
    }
}

/// The first of several arrays that has annotations, or else the first.
fn annotated<'a>(tensors: &[&'a PlannedTensor]) -> Result<&'a PlannedTensor> {
    match tensors.iter().find(|image| image.annotations.is_some()).or(tensors.first()) {
        Some(image) => Ok(image),
        None => fail!("it has no input"),
    }
}
