//! Tensors that the calling program supplies, on the host or already on the GPU.

use super::*;
use crate::schema::Category;
use pasteup_ir::error::fail;

/// Feed is not in the operator list: it is valid only for a node that the run's options feed.
pub static FEED: Operator = Operator {
    schema: Schema {
        name: "Feed",
        summary: "Hands on the batches that the calling program supplies, round and round.",
        details: "",
        category: Category::Read,
        groups: &[],
        ports: &[Port { name: "data", summary: "The array.", carries: Carries::Array }],
        starter: &[],
    },
    role: Role::Fed,
    check: |_| Ok(one(WireType { early: true, ..WireType::default() })),
    plan: |cx| {
        let Supply::Fed(tensor) = cx.supply else { fail!("it was fed too few samples") };
        cx.emit_tensor(tensor.clone()).map(one)
    },
};
