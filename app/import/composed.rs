//! DALI's operators that have no direct counterpart, and become other nodes, or none.

use super::translate::{Call, Translator};
use super::{Function, Index};
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::graph::{Node, Value};
use pasteup_ir::error::{Error, Result};

/// The limit on the classes of all `one_hot` calls, since each class adds a literal to the graph.
const MAX_GENERATED_LITERALS: usize = 1 << 18;

fn function(name: &str) -> Result<Function> {
    Function::named(name).ok_or_else(|| Error::failed(format!("there is no fn.{name}")))
}

impl Translator {
    /// The wires of the call's outputs, if it is one of these operators.
    pub(super) fn composed(&mut self, call: &mut Call) -> Result<Option<Vec<Value>>> {
        let wire = match call.function.clone().as_str() {
            "readers.coco" => return self.coco(call).map(Some),
            // Select computes a branch only for the samples that take it.
            "conditional.split" => {
                call.named.arguments.clear();
                return Ok(Some(vec![call.input(0)?; 2]));
            }
            "conditional.merge" => {
                call.gives_booleans = call.inputs.iter().all(|input| self.is_boolean(input));
                let node = Node::new("Select").with("condition", call.take_or("predicate", true));
                let node = node.with("if_true", call.input(0)?).with("if_false", call.input(1)?);
                self.builder.wire(node)?
            }
            "conditional.not" => self.truth("not {0}", call)?,
            "cast" if call.gives_booleans => {
                call.take("dtype");
                self.truth("{0} != 0", call)?
            }
            "conditional.validate_logical" | "copy" | "make_contiguous" | "subscript_dim_check" => {
                call.named.arguments.clear();
                call.input(0)?
            }
            "arithmetic_generic_op" => self.arithmetic(call)?,
            "tensor_subscript" => self.subscript(call)?,
            "constant" | "zeros" | "ones" | "full" => self.constant(call)?,
            "shape" | "peek_image_shape" => self.shape(call)?,
            "one_hot" => self.one_hot(call)?,
            "paste" => self.paste(call)?,
            "resize_crop_mirror" => self.resize_crop_mirror(call)?,
            "batch_permutation" => {
                call.take("seed");
                if !call.flag("allow_repetitions") | call.flag("no_fixed_points") {
                    let note = "for `batch_permutation`, each sample draws its index on its own";
                    self.builder.note(note.to_owned());
                }
                self.builder.wire(Node::new("Choice").with("a", self.builder.graph.batch_size))?
            }
            "reductions.std_dev" => {
                let mean = call.inputs.pop();
                let mean = mean.as_ref().and_then(|mean| self.builder.source(mean));
                let is_own = |node: &Node| {
                    node.operator == "Mean" && node.arguments.get("input") == call.inputs.first()
                };
                return match mean.is_some_and(is_own) {
                    true => Ok(None),
                    false => Err(Error::invalid("StdDev takes no other mean than its input's")),
                };
            }
            name => match name.strip_prefix("transforms.") {
                Some(transform) => self.transform(transform, call)?,
                None => return Ok(None),
            },
        };
        Ok(Some(vec![wire]))
    }

    pub(super) fn is_boolean(&self, value: &Value) -> bool {
        matches!(value, Value::Wire(wire) if self.boolean_wires.contains(wire))
    }

    fn truth(&mut self, template: &str, call: &mut Call) -> Result<Value> {
        call.gives_booleans = true;
        self.builder.formula(template, &[call.input(0)?], None)
    }

    fn subscript(&mut self, call: &mut Call) -> Result<Value> {
        let Value::Int(count @ 0..=32) = call.take_or("num_subscripts", -1) else {
            return Err(Error::invalid("it doesn't say how many indices it has"));
        };
        let index = |axis| {
            let [at, start, end, step] =
                ["at", "lo", "hi", "step"].map(|part| call.take(&format!("{part}_{axis}")));
            Index { at, start, end, step }
        };
        let indices: Vec<Index> = (0..count).map(index).collect();
        self.builder.subscript(call.input(0)?, &indices)
    }

    fn constant(&mut self, call: &mut Call) -> Result<Value> {
        let value = match call.function.as_str() {
            "zeros" => 0.into(),
            "ones" => 1.into(),
            "full" => call.input(0)?,
            _ => call.take("fdata").unwrap_or_else(|| call.take_or("idata", 0)),
        };
        let dtype = if self.builder.is_whole(&value) { "I32" } else { "F32" };
        let (dtype, shape) = (call.take_or("dtype", Value::name(dtype)), call.take("shape"));
        let node = Node::new("Constant");
        // Avoid `shape` where possible, since only a Constant without it can be inlined.
        let node = match (value.children(), shape.as_ref().map(Value::children)) {
            (_, None) => node.with("value", value),
            ([one], Some([])) => node.with("value", one.clone()),
            (all, Some([len])) if *len == all.len().into() => node.with("value", value),
            (all, Some(&[Value::Int(rows), Value::Int(len @ 1..)]))
                if rows.checked_mul(len) == all.len().try_into().ok() =>
            {
                node.with("value", Vec::from_iter(all.chunks(len as usize).map(Vec::from)))
            }
            (_, Some(shape)) => node.with("value", value).with("shape", shape.to_vec()),
        };
        let constant = self.builder.wire(node.with("dtype", dtype))?;
        match call.take("layout").filter(|layout| *layout != "".into()) {
            Some(layout) => self
                .builder
                .wire(Node::new("Reshape").with("input", constant).with("layout", layout)),
            None => Ok(constant),
        }
    }

    /// The height and width of an image or a file.
    fn sides(&mut self, image: Value) -> Result<[Value; 2]> {
        let id = self.builder.add(None, Node::new("SampleInfo").with("input", image))?;
        Ok(["height", "width"].map(|side| Value::Wire(PortRef::named(&id, side))))
    }

    fn shape(&mut self, call: &mut Call) -> Result<Value> {
        self.builder.note("a shape is taken to be that of an HWC image with 3 channels".to_owned());
        let [height, width] = self.sides(call.input(0)?)?;
        let node = Node::new("Constant").with("value", [height, width, 3.into()]);
        self.builder.wire(node.with("dtype", call.take_or("dtype", Value::name("I64"))))
    }

    fn one_hot(&mut self, call: &mut Call) -> Result<Value> {
        let room = (MAX_GENERATED_LITERALS - self.generated_literals) as i64;
        let count = match call.take("num_classes") {
            Some(Value::Int(count @ 1..)) if count <= room => count,
            _ => return Err(Error::invalid(format!("`num_classes` must be from 1 to {room}"))),
        };
        let is_label = self.builder.source(&call.input(0)?).is_some_and(|node| {
            ["FileReader", "WebDatasetReader"].contains(&node.operator.as_str())
        });
        if !is_label || call.take("axis").or(call.take("axis_name")).is_some() {
            return Err(Error::invalid("only a reader's label is encoded, and without `axis`"));
        }
        self.generated_literals += count as usize;
        let (on, off) = (call.take_or("on_value", 1), call.take_or("off_value", 0));
        let operands = [call.input(0)?, Vec::from_iter(0..count).into(), on, off];
        let dtype = call.take_or("dtype", Value::name("F32")).to_string();
        self.builder.formula("where({0} == {1}, {2}, {3})", &operands, Some(&dtype))
    }

    fn paste(&mut self, call: &mut Call) -> Result<Value> {
        // `n_channels` is dropped, as the image's own channel count is used.
        call.take("n_channels");
        let (ratio, least) = (call.take_or("ratio", 1), call.take_or("min_canvas_size", 0));
        let (mut size, mut corner) = (Vec::new(), Vec::new());
        for (side, place) in self.sides(call.input(0)?)?.into_iter().zip(["paste_y", "paste_x"]) {
            let operands = [side.clone(), ratio.clone(), least.clone()];
            let canvas = self.builder.formula("floor(max({0} * {1}, {2}))", &operands, None)?;
            let operands = [canvas.clone(), side, call.take_or(place, 0.5)];
            corner.push(self.builder.formula("floor(({0} - {1}) * {2})", &operands, None)?);
            size.push(canvas);
        }
        let node = Node::new("MultiPaste").with("input", call.input(0)?).with("output_size", size);
        let node = node.with("out_anchors", [corner]);
        self.builder.wire(node.with("fill_value", call.take_or("fill_value", 0)))
    }

    fn resize_crop_mirror(&mut self, call: &mut Call) -> Result<Value> {
        let mirror = call.take("mirror");
        let mut crop = Node::new("Crop");
        let is_crops =
            |name: &String, _: &mut Value| name.starts_with("crop") || name == "rounding";
        crop.arguments.extend(call.named.arguments.extract_if(.., is_crops));
        let resized = self.direct(&function("resize")?, call)?;
        let cropped = Value::wire(self.builder.call(&function("crop")?, None, resized, crop)?.0);
        let Some(mirror) = mirror else { return Ok(cropped) };
        let mut flip = Node::new("Flip").with("input", cropped);
        // `mirror` is a bit mask: 1 is horizontal, and 2 vertical.
        for (name, bit) in [("horizontal", "{0} % 2"), ("vertical", "{0} // 2 % 2")] {
            flip = flip.with(name, self.builder.formula(bit, std::slice::from_ref(&mirror), None)?);
        }
        self.builder.wire(flip)
    }

    /// Translates `readers.coco`. DALI outputs boxes and labels beside the file; here they are its
    /// annotations, which a Targets node extracts.
    fn coco(&mut self, call: &mut Call) -> Result<Vec<Value>> {
        let format = if call.flag("ltrb") { "Xyxy" } else { "Xywh" };
        let targets = Node::new("Targets")
            .with("box_format", Value::name(format))
            .with("normalize", call.flag("ratio"))
            .with("keep_crowds", true);
        let (keeps_ids, has_image_ids) = (
            call.flag("avoid_class_remapping"),
            call.flag("image_ids") | call.flag("save_img_ids"),
        );
        if ["masks", "polygon_masks", "pixelwise_masks"].into_iter().any(|name| call.flag(name)) {
            return Err(Error::invalid("masks come out of Targets, one an instance"));
        }
        let mut wires = self.direct(&function("readers.coco")?, call)?;
        let file = wires.first().cloned().unwrap_or(0.into());
        let image = self.builder.wire(Node::new("Decode").with("input", file))?;
        let id = self.builder.add(None, targets.with("input", image))?;
        let port = |name: &str| [Value::Wire(PortRef::named(&id, name))];
        wires.extend(port("boxes"));
        wires.push(match keeps_ids {
            true => self.builder.formula("{0}", &port("category_ids"), Some("I32"))?,
            false => self.builder.formula("{0} + 1", &port("classes"), Some("I32"))?,
        });
        wires.extend(port("image_id").into_iter().filter(|_| has_image_ids));
        self.builder.note(
            "the COCO reader's boxes are those of the whole image; to have them follow its changes, \
             wire the final image to Targets"
                .to_owned(),
        );
        Ok(wires)
    }
}
