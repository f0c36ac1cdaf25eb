//! The shapes as SVG, with the bitmaps inside.

use crate::bitmaps::{Bitmap, uses_nearest_filter};
use crate::color::Color;
use crate::figure::Figure;
use crate::font;
use crate::geometry::{Frame, Point};
use crate::shape::{BitmapId, DASH, Shape};
use base64::prelude::{BASE64_STANDARD, Engine};
use pasteup_ir::error::Result;

fn paint(attribute: &str, Color([red, green, blue, alpha]): Color) -> String {
    let opacity = f32::from(alpha) / 255.0;
    format!(r##"{attribute}="#{red:02x}{green:02x}{blue:02x}" {attribute}-opacity="{opacity:.2}""##)
}

fn place(Frame { x, y, width, height }: Frame) -> String {
    format!(r#"x="{x:.2}" y="{y:.2}" width="{width:.2}" height="{height:.2}""#)
}

fn path(points: &[Point], is_closed: bool) -> String {
    let points: Vec<_> = points.iter().map(|[x, y]| format!("{x:.2} {y:.2}")).collect();
    format!("M{}{}", points.join("L"), if is_closed { "Z" } else { "" })
}

fn id(sheet: BitmapId) -> String {
    match sheet {
        BitmapId::Source(source) => format!("Source{source}"),
        other => format!("{other:?}"),
    }
}

fn element(index: usize, shape: &Shape) -> String {
    match shape {
        Shape::Clip(frame) => format!(
            r#"</g><clipPath id="clip{index}"><rect {}/></clipPath><g clip-path="url(#clip{index})">"#,
            place(*frame)
        ),
        Shape::Image { sheet, part: Frame { x, y, width, height }, frame } => format!(
            r##"<svg {} viewBox="{x} {y} {width} {height}" preserveAspectRatio="none"><use xlink:href="#{}"/></svg>"##,
            place(*frame),
            id(*sheet)
        ),
        Shape::Convex { points, color } => {
            format!(r#"<path d="{}" {}/>"#, path(points, true), paint("fill", *color))
        }
        Shape::Area { outline, color } => {
            let rings: String = outline.rings.iter().map(|ring| path(ring, true)).collect();
            format!(r#"<path d="{rings}" {}/>"#, paint("fill", *color))
        }
        Shape::Line { points, is_closed, pen } => {
            let dashes =
                pen.is_dashed.then(|| format!(r#" stroke-dasharray="{} {}""#, DASH[0], DASH[1]));
            format!(
                r#"<path d="{}" fill="none" {} stroke-width="{}"{}/>"#,
                path(points, *is_closed),
                paint("stroke", pen.color),
                pen.width,
                dashes.unwrap_or_default()
            )
        }
        Shape::Text { at: [x, y], text, size, color } => format!(
            r#"<text x="{x:.2}" y="{:.2}" font-size="{size}" {}>{}</text>"#,
            y + font::baseline(*size),
            paint("fill", *color),
            text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
        ),
    }
}

pub fn svg(figure: &Figure, named_bitmaps: Vec<(BitmapId, Bitmap)>) -> Result<String> {
    let (Frame { width, height, .. }, shapes) = (figure.frame, &figure.drawing.0);
    let mut lines = vec![format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Inter, Helvetica, Arial, sans-serif" xml:space="preserve"><defs>"#
    )];
    for (name, bitmap) in named_bitmaps {
        if shapes.iter().any(|shape| matches!(shape, Shape::Image { sheet, .. } if *sheet == name))
        {
            lines.push(format!(
                r#"<image id="{}" width="1" height="1" image-rendering="{}" preserveAspectRatio="none" xlink:href="data:image/png;base64,{}"/>"#,
                id(name),
 if uses_nearest_filter(bitmap.size) { "optimizeSpeed" } else { "auto" },
                BASE64_STANDARD.encode(super::encode(bitmap)?)
            ));
        }
    }
    lines.push("</defs><g>".to_owned());
    lines.extend(shapes.iter().enumerate().map(|(index, shape)| element(index, shape)));
    lines.push("</g></svg>\n".to_owned());
    Ok(lines.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shape::Drawing;

    #[test]
    fn a_name_brings_in_no_markup_and_nothing_that_xml_forbids() {
        let (name, mut drawing) = ("]]></text>&lt;\n\0\x1b\u{ffff}\"", Drawing::default());
        let frame = Frame::new(0.0, 0.0, 900.0, 16.0);
        drawing.text([0.0; 2], name, 12.0, Color::TEXT, frame.width);
        drawing.chip(frame, name, Color::PANEL, Color::TEXT);
        let svg = svg(&Figure { frame, drawing }, Vec::new()).unwrap();
        assert_eq!(svg.matches(">]]&gt;&lt;/text&gt;&amp;lt;    \"</text>").count(), 2);
    }
}
