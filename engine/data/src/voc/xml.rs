//! One image's XML file.

use crate::labels::{check_pixels, number_in, outlined, rotated_box};
use crate::text::text_in;
use crate::watched::WatchedFile;
use encoding_rs::{Encoding, UTF_8};
use pasteup_ir::annotation::{Bounds, Instance, Outline, bridges};
use pasteup_ir::error::{Error, Result, fail};
use roxmltree::{Document, Node};
use std::sync::Arc;

/// How to read a data set's files.
#[derive(Clone, Copy, Default)]
pub struct Rules {
    pub difficult_as_crowd: bool,
    /// Whether `xmin` and `ymin` count pixels from 1. With `None`, it depends on the tool that
    /// wrote the file.
    pub one_based: Option<bool>,
}

/// The contents of one image's XML file.
#[derive(Default)]
pub struct LabelFile {
    pub file_name: Option<String>,
    pub size: Option<[usize; 2]>,
    /// The objects, each with the name of its class, which has no number yet.
    pub objects: Vec<(String, Instance)>,
    /// All class names, including those of bad objects, so that fixing one renumbers no class.
    pub names: Vec<String>,
    pub has_parts: bool,
    pub source: Option<Arc<WatchedFile>>,
    /// The first error that loses an object.
    pub error: Option<Error>,
    /// The first error that loses only an object's outline.
    pub outline_error: Option<Error>,
}

impl LabelFile {
    pub fn failed(error: Error) -> Self {
        Self { error: Some(error), ..Self::default() }
    }
}

pub fn parse(bytes: &[u8], rules: Rules) -> LabelFile {
    let source = match text_in(declared_encoding(bytes).unwrap_or(UTF_8), bytes) {
        Ok(source) => source,
        Err(error) => return LabelFile::failed(error),
    };
    // XML forbids a blank line before its declaration.
    let declared = Some(source.trim_start()).filter(|source| source.starts_with("<?xml"));
    let cause = match Document::parse(declared.unwrap_or(&source)) {
        Ok(document) if document.root_element().has_tag_name("annotation") => {
            return label_file(&document, rules);
        }
        Ok(_) => "it has no <annotation>".to_owned(),
        Err(cause) => cause.to_string(),
    };
    let error = Error::failed(format!("{cause}; it should be Pascal VOC XML"));
    LabelFile { names: salvaged_names(&source), ..LabelFile::failed(error) }
}

/// The encoding that the XML declaration names, as in `<?xml version="1.0" encoding="GBK"?>`.
fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let declaration =
        bytes.trim_ascii_start().strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    let mut parts = declaration.split(|byte| b"\"'".contains(byte));
    parts.find(|part| memchr::memmem::find(part, b"encoding").is_some())?;
    // .NET declares UTF-16 in files that it saves as UTF-8. True UTF-16 would not have got here.
    Encoding::for_label(parts.next()?).map(Encoding::output_encoding)
}

/// Salvages the class names from a file that is not well-formed XML, such as a truncated one.
fn salvaged_names(source: &str) -> Vec<String> {
    let name = |object: &str| {
        let (name, _) = object.split_once("<name>")?.1.split_once("</name>")?;
        Some(name.trim().to_owned()).filter(|name| !name.is_empty() && !name.contains('<'))
    };
    source.split("<object>").skip(1).filter_map(name).collect()
}

fn label_file(document: &Document<'_>, rules: Rules) -> LabelFile {
    let top = document.root_element();
    let first_pixel = f32::from(rules.one_based.unwrap_or_else(|| !counts_from_zero(top)));
    let about_line = |node: Node<'_, '_>, error: Error| {
        error.about(format_args!("line {}", document.text_pos_at(node.range().start).row))
    };
    // Some tools write 0 for a size that they don't know.
    let side = |name| number(child(top, "size")?, name).ok().filter(|&side| side >= 1.0);
    let size =
        side("height").zip(side("width")).map(|(down, across)| [down as usize, across as usize]);
    let file_name = text(top, "filename").and_then(|path| path.rsplit(['/', '\\']).next());
    let mut label_file =
        LabelFile { file_name: file_name.map(String::from), size, ..LabelFile::default() };
    for node in top.descendants() {
        let owner = node.parent().map_or("", |parent| parent.tag_name().name());
        let read = match (node.tag_name().name(), owner) {
            ("object", _) => {
                label_file.names.extend(text(node, "name").map(String::from));
                let own = polygons(node, first_pixel).unwrap_or_else(|error| {
                    label_file.outline_error.get_or_insert_with(|| about_line(node, error));
                    Outline::default()
                });
                object(node, own, first_pixel, rules).map(|object| label_file.objects.push(object))
            }
            ("bndbox", "object") => continue,
            ("bndbox", "part") => {
                label_file.has_parts = true;
                continue;
            }
            ("bndbox", _) => Err(Error::failed("this <bndbox> is in no <object>; put it in one")),
            _ => continue,
        };
        if let Err(error) = read {
            label_file.error.get_or_insert_with(|| about_line(node, error));
        }
    }
    label_file
}

/// Whether the file looks written by Label Studio, VoTT or CVAT, whose coordinates count from 0.
fn counts_from_zero(top: Node<'_, '_>) -> bool {
    let inner = |outer, name| text(child(top, outer)?, name);
    inner("owner", "name") == Some("Label Studio")
        || text(top, "path").is_some_and(|path| path.contains("-PascalVOC-export"))
        || ["database", "annotation", "image"]
            .iter()
            .all(|name| inner("source", name) == Some("Unknown"))
}

/// Parses an `<object>` into its class name and instance. `own` is its outline, which may be empty.
fn object(
    node: Node<'_, '_>,
    own: Outline,
    first_pixel: f32,
    rules: Rules,
) -> Result<(String, Instance)> {
    let stated = child(node, "bndbox").map(|corners| bounds(corners, first_pixel)).transpose()?;
    let (name, shaped) = match (text(node, "name"), stated) {
        (Some(name), _) if own.area() > 0.0 => (name, outlined(own, stated, 0.0)),
        (Some(name), Some(stated)) => (name, rotated_box(stated, rotation(node).unwrap_or(0.0))),
        _ => fail!("an <object> needs a <name> and a <bndbox>"),
    };
    let is_set = |flag: &str| flag.eq_ignore_ascii_case("true") || number_in(flag) == Some(1.0);
    let is_crowd = rules.difficult_as_crowd && text(node, "difficult").is_some_and(is_set);
    Ok((name.to_owned(), Instance { is_crowd, ..shaped }))
}

fn bounds(corners: Node<'_, '_>, first_pixel: f32) -> Result<Bounds> {
    let [left, top, right, bottom] = ["xmin", "ymin", "xmax", "ymax"].map(|at| number(corners, at));
    // The maximum is inclusive, so counted from 1 it is already the box's far edge.
    let bounds = Bounds { min: [left? - first_pixel, top? - first_pixel], max: [right?, bottom?] };
    if bounds.width().min(bounds.height()) <= first_pixel - 1.0 {
        fail!("the box ends before it starts; swap its minimum and its maximum");
    }
    Ok(bounds)
}

/// Roboflow's `<polygon><x1>..</x1><y1>..</y1>..`.
fn polygons(object: Node<'_, '_>, first_pixel: f32) -> Result<Outline> {
    let mut rings = Vec::new();
    for polygon in object.children().filter(|node| node.has_tag_name("polygon")) {
        let mut values = Vec::new();
        // LabelMe puts each corner in a `<pt>`.
        for node in
            polygon.descendants().filter(|node| node.tag_name().name().starts_with(['x', 'y']))
        {
            let is_due = node.tag_name().name().starts_with(['x', 'y'][values.len() % 2]);
            values.push(
                node.text()
                    .and_then(number_in::<f32>)
                    .filter(|_| is_due)
                    .map(|at| at - first_pixel),
            );
        }
        let values: Option<Vec<f32>> = values.into_iter().collect();
        let Some((corners, [])) = values.as_deref().map(<[f32]>::as_chunks::<2>) else {
            fail!("a <polygon> should hold an x and a y for each corner, as <x1> and <y1>");
        };
        check_pixels(corners.iter().flatten().copied())?;
        rings.extend(bridges::split_at_bridges(corners.to_vec()).rings);
    }
    Ok(Outline { rings })
}

/// An object's rotation in degrees, from CVAT's `<attributes>`.
fn rotation(object: Node<'_, '_>) -> Option<f32> {
    let mut attributes = child(object, "attributes")?.children();
    number_in(text(attributes.find(|&own| text(own, "name") == Some("rotation"))?, "value")?)
}

fn child<'a, 'text>(node: Node<'a, 'text>, name: &str) -> Option<Node<'a, 'text>> {
    node.children().find(|child| child.has_tag_name(name))
}

fn text<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    Some(child(node, name)?.text()?.trim()).filter(|text| !text.is_empty())
}

fn number(node: Node<'_, '_>, name: &str) -> Result<f32> {
    let Some(value) = text(node, name).and_then(number_in) else {
        fail!("<{name}> should hold a number");
    };
    check_pixels([value])?;
    Ok(value)
}
