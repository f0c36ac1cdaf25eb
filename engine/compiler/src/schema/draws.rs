//! The draws and schedules that can stand in for a value.

#[derive(Debug)]
pub struct DrawSchema {
    pub name: &'static str,
    pub params: &'static [&'static str],
    pub summary: &'static str,
}

const fn draw(
    name: &'static str,
    params: &'static [&'static str],
    summary: &'static str,
) -> DrawSchema {
    DrawSchema { name, params, summary }
}

pub const DRAWS: &[DrawSchema] = &[
    draw("Uniform", &["low", "high"], "Any number from low up to high, all equally likely."),
    draw("Integer", &["low", "high"], "A whole number from low to high, both included."),
    draw("Normal", &["mean", "stddev"], "A number from a normal distribution."),
    draw("Beta", &["a", "b"], "A number from 0 to 1, from a beta distribution."),
    draw("Coin", &["p"], "1 with probability p, otherwise 0."),
    draw("Choice", &["options"], "One item of the list, all equally likely."),
    draw("PerBatch", &["draw"], "The draw, made once for the whole batch."),
    draw("Schedule", &["steps"], "The value of the last [epoch, value] step that has begun."),
];
