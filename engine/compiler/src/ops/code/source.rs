//! Data that Python supplies.

use super::calling::FunctionKind;
use super::*;

pub static EXTERNAL_SOURCE: Operator = Operator {
    schema: Schema {
        name: "ExternalSource",
        summary: "Takes arrays from your Python function, sequence or iterable.",
        details: "They may be on the host or on the GPU. It runs only with `--allow-code`; see \
            [Your own operators](own-operators.md#your-own-data).",
        category: Category::Code,
        groups: &[
            &[
                Param::text("source", &[])
                    .about("`module:name`. The module is on Python's path, or beside the graph file.")
                    .required(),
                OUTPUTS,
                Param::bool("batch")
                    .about("Whether the source gives whole batches, rather than samples.")
                    .default("true")
                    .fixed(),
                Param::int("epoch_size")
                    .about("The samples in an epoch, in a graph with no reader. Without it, one batch.")
                    .range(1.0, 2e9)
                    .slider(1.0, 100_000.0)
                    .fixed(),
                Param::bool("random_shuffle")
                    .about(
                        "Whether each epoch takes the items in a new order. Without it, the source \
                         follows the graph's reader, so that item n goes with the reader's sample n.",
                    )
                    .fixed(),
            ],
            function::RESULTS,
        ],
        ports: PORTS,
        starter: &[("source", "\"steps:batches\"")],
    },
    role: Role::Function(FunctionKind::Source),
    check: |cx| function::check_name(cx, "source").and_then(|()| function::declared_types(cx)),
    plan: function::ask,
};
