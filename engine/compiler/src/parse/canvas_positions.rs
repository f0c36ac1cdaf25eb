//! The `layout` field.

use super::{Reader, Result, split_call};
use crate::graph::{CanvasLayout, CanvasNote, Value};

impl<'a> Reader<'a> {
    pub(super) fn layout(&mut self, piece: &'a str) -> Result<CanvasLayout> {
        let fields = self.fields(split_call(piece).1)?;
        self.reject_unknown(&fields, &["positions", "frames", "notes"], "`layout`")?;
        let mut layout = CanvasLayout::default();
        for (field, piece) in fields {
            match field {
                "frames" => layout.frames = self.map(piece, "frame", |r, _, p| r.remark(p))?,
                "notes" => layout.sticky_notes = self.map(piece, "note", |r, _, p| r.remark(p))?,
                _ => {
                    layout.positions =
                        self.map(piece, "position", |r, _, p| r.pair("position", p))?
                }
            }
        }
        Ok(layout)
    }

    fn pair(&self, what: &str, piece: &'a str) -> Result<[f32; 2]> {
        let pair: [f32; 2] = self.parse(piece)?;
        let finite = pair.iter().all(|value| value.is_finite()).then_some(pair);
        finite.ok_or_else(|| self.error(piece, format!("a {what} must be two finite numbers")))
    }

    fn remark(&self, piece: &'a str) -> Result<CanvasNote> {
        let fields = self.fields(split_call(piece).1)?;
        self.reject_unknown(&fields, &["text", "position", "size", "color"], "a frame or a note")?;
        let (text, color) = (String::new(), "Grey".to_owned());
        let mut remark = CanvasNote { text, position: [0.0; 2], size: [200.0, 100.0], color };
        for (field, piece) in fields {
            match field {
                "text" => remark.text = self.parse(piece)?,
                "position" => remark.position = self.pair(field, piece)?,
                "size" => remark.size = self.pair(field, piece)?,
                _ => match self.value(piece)? {
                    Value::Name(name) => remark.color = name,
                    _ => return Err(self.error(piece, "a colour is a bare name, such as Blue")),
                },
            }
        }
        Ok(remark)
    }
}
