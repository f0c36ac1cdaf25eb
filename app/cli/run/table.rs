//! What `--debug` prints of a batch.

use pasteup_ir::escape::Escape;
use pasteup_runtime::debug::{Draw, Step, Summary, brief_time};
use std::fmt;

const HEADINGS: [&str; 7] = ["node", "operator", "type", "shape", "device", "range", "time"];

enum Row {
    Cells([String; HEADINGS.len()]),
    /// A line of text that spans all columns.
    Remark(String),
}

#[derive(Default)]
pub struct Table(Vec<Row>);

impl Table {
    /// A row for each of the node's wires. The first has the operator and the time.
    pub fn add(&mut self, step: &Step, summaries: &[Summary]) {
        for (at, summary) in summaries.iter().enumerate() {
            let once = |text: String| if at == 0 { text } else { String::new() };
            let range = match (summary.range_text(), summary.with_nan.is_empty()) {
                _ if summary.dtype.is_empty() => "not run".to_owned(),
                (range, true) => range,
                (range, false) if range.is_empty() => "NaN".to_owned(),
                (range, false) => format!("{range}, NaN"),
            };
            self.0.push(Row::Cells([
                summary.wire.escaped().to_string(),
                once(step.operator.clone()),
                summary.dtype.clone(),
                summary.shape.clone(),
                summary.device().to_owned(),
                range,
                once(brief_time(step.time())),
            ]));
        }
    }

    pub fn add_draws(&mut self, draws: &[Draw]) {
        self.0.extend(draws.iter().map(|draw| Row::Remark(format!("{}: {draw}", draw.name))));
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headings = Row::Cells(HEADINGS.map(String::from));
        let rows = || std::iter::once(&headings).chain(&self.0);
        let width = |column: usize| {
            let width = |row: &Row| match row {
                Row::Cells(cells) => cells[column].chars().count(),
                Row::Remark(_) => 0,
            };
            rows().map(width).max().unwrap_or(0)
        };
        let [widths @ .., time_width]: [usize; HEADINGS.len()] = std::array::from_fn(width);
        for row in rows() {
            let line = match row {
                Row::Cells([cells @ .., time]) => {
                    let pad = |(cell, width): (&String, usize)| format!("{cell:width$}  ");
                    let cells: String = cells.iter().zip(widths).map(pad).collect();
                    format!("{cells}{time:>time_width$}")
                }
                Row::Remark(remark) => format!("  {}", remark.escaped()),
            };
            writeln!(f, "  {}", line.trim_end())?;
        }
        Ok(())
    }
}
