//! The whole view on one page, for a file.

use super::color::Color;
use super::geometry::Frame;
use super::ledger::{self, Row};
use super::shape::Drawing;
use super::sources::Shelf;
use super::stage::Stage;
use super::view::{Look, View};
use pasteup_engine::preview::Survey;

const STAGE: f32 = 720.0;
const SIDE: f32 = 340.0;
const HEADER: f32 = 40.0;
const PADDING: f32 = 14.0;
/// The page grows with its list, up to this many rows.
const MOST_ROWS: usize = 100;

pub struct Figure {
    pub frame: Frame,
    pub drawing: Drawing,
}

impl Figure {
    /// With a `survey`, its heat map takes the sample's place.
    pub fn new(title: &str, view: &View, look: Look, survey: Option<&Survey>) -> Self {
        let mut side = Drawing::default();
        let (left, width) = (STAGE + PADDING, SIDE - 2.0 * PADDING);
        let mut y = HEADER;
        if survey.is_none() {
            let shelf = Shelf::new(view, [left, y + PADDING], width);
            shelf.draw(&mut side, None);
            y = shelf.frame().bottom();
        }
        let mut rows = survey.map_or_else(|| ledger::rows(view), ledger::survey_rows);
        if rows.len() > MOST_ROWS {
            let more = rows.split_off(MOST_ROWS).len();
            rows.push(Row::Heading(format!("and {more} more")));
        }
        let bottom = y + rows.iter().map(Row::height).sum::<f32>() + PADDING;
        let frame = Frame::new(0.0, 0.0, STAGE + SIDE, bottom.max(HEADER + STAGE).ceil());
        side.clip(frame);
        for row in rows {
            row.draw(&mut side, view, Frame::new(left, y, width, row.height()));
            y += row.height();
        }

        let mut drawing = Drawing::default();
        drawing.fill(frame, Color::PANEL);
        drawing.fill(Frame::new(0.0, HEADER, STAGE, frame.height - HEADER), Color::BACKDROP);
        drawing.text([PADDING, HEADER / 2.0], title, 14.0, Color::TEXT, STAGE - PADDING);
        let stage = Stage::new(view, Frame::new(0.0, HEADER, STAGE, STAGE));
        match survey {
            Some(survey) => stage.draw_heat(&mut drawing, survey),
            None => {
                drawing.text([left, HEADER / 2.0], &view.summary(), 12.0, Color::MUTED, width);
                stage.draw(&mut drawing, look);
            }
        }
        drawing.clip(frame);
        drawing.0.append(&mut side.0);
        Self { frame, drawing }
    }
}
