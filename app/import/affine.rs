//! DALI's `transforms` in two dimensions, as a matrix whose entries are numbers or wires.

use super::Index;
use super::translate::{Call, Translator};
use pasteup_compiler::graph::{Node, Value};
use pasteup_ir::error::{Error, Result};

/// A 2×3 affine matrix, row by row.
type Matrix = [Value; 6];

fn number(value: &Value) -> Option<f64> {
    match *value {
        Value::Int(number) => Some(number as f64),
        Value::Float(number) => Some(number),
        _ => None,
    }
}

fn linear([a, b, c, d]: [Value; 4]) -> Matrix {
    [a, b, 0.into(), c, d, 0.into()]
}

fn shift([x, y]: [Value; 2]) -> Matrix {
    [1.into(), 0.into(), x, 0.into(), 1.into(), y]
}

impl Translator {
    pub(super) fn transform(&mut self, name: &str, call: &mut Call) -> Result<Value> {
        if call.take("axis").is_some() || call.take_or("ndim", 2) != 2.into() {
            return Err(Error::invalid("there are no transforms in three dimensions"));
        }
        let own = match name {
            "combine" => None,
            "translation" => Some(shift(self.pair(call, "offset", 0)?)),
            "crop" if !call.flag("absolute") => Some(self.window(call)?),
            "scale" | "rotation" | "shear" => Some(self.about_centre(name, call)?),
            _ => return Err(Error::invalid("there is no such transform")),
        };
        // Bound the graph's size, as each transform makes a dozen nodes.
        if call.inputs.len() > 8 {
            return Err(Error::invalid("at most 8 transforms are combined"));
        }
        let given = call.inputs.iter().map(|input| self.entries(input));
        let mut steps = given.chain(own.map(Ok)).collect::<Result<Vec<Matrix>>>()?;
        if call.flag("reverse_order") {
            steps.reverse();
        }
        let [a, b, x, c, d, y] = self.compose(steps)?;
        self.builder.wire(Node::new("Constant").with("value", [[a, b, x], [c, d, y]]))
    }

    fn about_centre(&mut self, name: &str, call: &mut Call) -> Result<Matrix> {
        let mut of = |template: &str, value: &Value, known: fn(f64) -> f64| match number(value) {
            Some(value) => Ok(known(value).into()),
            None => self.builder.formula(template, std::slice::from_ref(value), None),
        };
        let matrix = match (name, call.take("angle"), call.take("angles")) {
            ("rotation", Some(angle), _) => {
                let cos = of("cos({0} * pi / 180)", &angle, |angle| angle.to_radians().cos())?;
                let sin = of("sin({0} * pi / 180)", &angle, |angle| angle.to_radians().sin())?;
                linear([cos.clone(), self.negated(sin.clone())?, sin, cos])
            }
            ("shear", _, Some(angles)) => {
                let [x, y] = self.entries(&angles)?.map(|angle| match number(&angle) {
                    Some(angle) => Ok(angle.to_radians().tan().into()),
                    None => self.builder.formula("tan({0} * pi / 180)", &[angle], None),
                });
                linear([1.into(), x?, y?, 1.into()])
            }
            ("shear", ..) => {
                let [x, y] = self.pair(call, "shear", 0)?;
                linear([1.into(), x, y, 1.into()])
            }
            _ => {
                let [x, y] = self.pair(call, "scale", 1)?;
                linear([x, 0.into(), 0.into(), y])
            }
        };
        let centre = self.pair(call, "center", 0)?;
        let [x, y] = centre.clone().map(|along| self.negated(along));
        self.compose(vec![shift([x?, y?]), matrix, shift(centre)])
    }

    fn window(&mut self, call: &mut Call) -> Result<Matrix> {
        let [x0, y0] = self.pair(call, "from_start", 0)?;
        let [x1, y1] = self.pair(call, "from_end", 1)?;
        let [u0, v0] = self.pair(call, "to_start", 0)?;
        let [u1, v1] = self.pair(call, "to_end", 1)?;
        let [x, y] = [[u1, u0.clone(), x1, x0.clone()], [v1, v0.clone(), y1, y0.clone()]]
            .map(|ends| self.builder.formula("({0} - {1}) / ({2} - {3})", &ends, None));
        let back = shift([self.negated(x0)?, self.negated(y0)?]);
        self.compose(vec![back, linear([x?, 0.into(), 0.into(), y?]), shift([u0, v0])])
    }

    fn pair(&mut self, call: &mut Call, name: &str, default: i32) -> Result<[Value; 2]> {
        self.entries(&call.take_or(name, default))
    }

    /// Splits a list, a matrix or a wire into `N` scalars. A single value is broadcast.
    fn entries<const N: usize>(&mut self, value: &Value) -> Result<[Value; N]> {
        let source = self.builder.source(value);
        let stacked = source.filter(|node| node.operator == "Stack" && N == 2);
        let stacked = stacked.and_then(|node| node.arguments.get("inputs"));
        let is_one_draw = source.is_some_and(|node| {
            ["Uniform", "Normal", "Beta"].contains(&node.operator.as_str())
                && !node.arguments.keys().any(|name| name.starts_with("shape"))
        });
        let mut entries: Vec<Value> = match stacked.or(self.builder.inlined(value)).unwrap_or(value)
        {
            Value::Wire(_) if !is_one_draw => {
                let flat = Node::new("Reshape").with("input", value.clone()).with("shape", [-1]);
                let flat = self.builder.wire(flat)?;
                let at = |at: usize| [Index { at: Some(at.into()), ..Index::default() }];
                let each = (0..N).map(|place| self.builder.subscript(flat.clone(), &at(place)));
                each.collect::<Result<_>>()?
            }
            known => {
                let is_entry =
                    |part: &&Value| number(part).is_some() || matches!(part, Value::Wire(_));
                known.walk().filter(is_entry).take(N + 1).cloned().collect()
            }
        };
        if let [one] = entries.as_slice() {
            entries = vec![one.clone(); N];
        }
        entries
            .try_into()
            .map_err(|_| Error::invalid("only transforms in two dimensions are known"))
    }

    fn negated(&mut self, value: Value) -> Result<Value> {
        self.sum_of_products(&[[value, (-1).into()]])
    }

    /// Composes transforms, applying them from first to last.
    fn compose(&mut self, steps: Vec<Matrix>) -> Result<Matrix> {
        steps.into_iter().try_fold(shift([0.into(), 0.into()]), |[a, b, x, c, d, y], step| {
            let mut entry = |[p, q, r]: [&Value; 3], top: &Value, bottom: &Value, last: i32| {
                let terms = [[p, top], [q, bottom], [r, &last.into()]].map(|t| t.map(Value::clone));
                self.sum_of_products(&terms)
            };
            let [p, q, r, s, t, u] = step.each_ref();
            let (upper, lower) = ([p, q, r], [s, t, u]);
            Ok([
                entry(upper, &a, &c, 0)?,
                entry(upper, &b, &d, 0)?,
                entry(upper, &x, &y, 1)?,
                entry(lower, &a, &c, 0)?,
                entry(lower, &b, &d, 0)?,
                entry(lower, &x, &y, 1)?,
            ])
        })
    }

    /// Sums the products of pairs. Constants are folded, so a node is made only if a term is a
    /// wire.
    fn sum_of_products(&mut self, terms: &[[Value; 2]]) -> Result<Value> {
        let (mut known, mut products, mut operands) = (0.0, Vec::new(), Vec::new());
        for term in terms {
            match term.each_ref().map(number) {
                [Some(0.0), _] | [_, Some(0.0)] => {}
                [Some(a), Some(b)] => known += a * b,
                _ => {
                    let factors = term.iter().filter(|factor| number(factor) != Some(1.0));
                    let places = factors.map(|factor| {
                        operands.push(factor.clone());
                        format!("{{{}}}", operands.len() - 1)
                    });
                    products.push(places.collect::<Vec<_>>().join(" * "));
                }
            }
        }
        if known != 0.0 || operands.is_empty() {
            products.push(format!("{{{}}}", operands.len()));
            operands.push(known.into());
        }
        match operands.as_slice() {
            [only] => Ok(only.clone()),
            _ => self.builder.formula(&products.join(" + "), &operands, None),
        }
    }
}
