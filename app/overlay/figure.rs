//! Lays out the paste inspector's whole view as one page, for export.

use super::color::Color;
use super::geometry::Frame;
use super::heat;
use super::paste_table::{self, Row};
use super::shape::Drawing;
use super::sources::SourceTiles;
use super::stage::Stage;
use super::view::{DisplayOptions, View};
use pasteup_runtime::preview::PasteCoverage;

const HEADER: f32 = 40.0;
const PADDING: f32 = 14.0;
const STAGE: Frame = Frame::new(0.0, HEADER, 720.0, 720.0);
/// The left edge of the column beside the stage.
const LEFT: f32 = STAGE.width + PADDING;
const WIDTH: f32 = 312.0;
/// The page grows with its list, up to this many rows.
const MAX_ROWS: usize = 100;

pub struct Figure {
    pub frame: Frame,
    pub drawing: Drawing,
}

impl Figure {
    pub fn of_sample(title: &str, view: &View, look: DisplayOptions) -> Self {
        let shelf = SourceTiles::new(view, [LEFT, HEADER], WIDTH);
        let mut figure = Self::page(title, paste_table::rows(view), shelf.frame().bottom());
        figure.drawing.text([LEFT, HEADER / 2.0], &view.summary(), 12.0, Color::MUTED, WIDTH);
        shelf.draw(&mut figure.drawing, None);
        Stage::new(view, STAGE).draw(&mut figure.drawing, look);
        figure
    }

    pub fn of_coverage(title: &str, paste_coverage: &PasteCoverage) -> Self {
        let mut figure = Self::page(title, paste_table::coverage_rows(paste_coverage), HEADER);
        heat::draw(&mut figure.drawing, paste_coverage, STAGE);
        figure
    }

    /// A page with an empty stage, and `rows` beside it from `y` down.
    fn page(title: &str, mut rows: Vec<Row>, mut y: f32) -> Self {
        if rows.len() > MAX_ROWS {
            let more = rows.split_off(MAX_ROWS).len();
            rows.push(Row::Heading(format!("and {more} more")));
        }
        let bottom = y + rows.iter().map(Row::height).sum::<f32>() + PADDING;
        let frame = Frame::new(0.0, 0.0, LEFT + WIDTH + PADDING, bottom.max(STAGE.bottom()).ceil());
        let mut drawing = Drawing::default();
        drawing.fill(frame, Color::PANEL);
        drawing.fill(Frame { height: frame.height - HEADER, ..STAGE }, Color::BACKDROP);
        drawing.text([PADDING, HEADER / 2.0], title, 14.0, Color::TEXT, STAGE.width - PADDING);
        for row in rows {
            row.draw(&mut drawing, Frame::new(LEFT, y, WIDTH, row.height()));
            y += row.height();
        }
        Self { frame, drawing }
    }
}
