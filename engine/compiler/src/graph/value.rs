//! The values of arguments and variables, as a graph file has them.

use super::PortRef;
use pasteup_ir::tensor::DType;

/// An argument of a node, or the value of a variable.
///
/// Numbers, booleans, strings, arrays and [`DType`]s convert into it. Anything that a graph file
/// can say also parses: `"Uniform(0.6, 1.4)".parse::<Value>()`.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    Int(i64),
    Float(f64),
    /// A string in quotes.
    Text(String),
    /// A bare name, such as `Linear`.
    Name(String),
    List(Vec<Value>),
    /// `Var("name")`.
    Var(String),
    /// `From("node")` or `From("node.port")`.
    Wire(PortRef),
    /// A draw or a schedule with its parameters, such as `Uniform(0, 1)`.
    Draw(String, Vec<Value>),
    /// An unknown operator's argument, verbatim: its wires and variables, with the text between
    /// them as `Name`s.
    Foreign(Vec<Value>),
}

/// How deep lists and draws may be nested. `ron` reads no file that goes much deeper.
pub const MAX_DEPTH: usize = 60;

pub fn too_deep() -> String {
    format!("the value is past the limit of {MAX_DEPTH} nested lists and draws; flatten it")
}

impl Value {
    /// A wire from `"node"` or `"node.port"`.
    pub fn wire(from: impl Into<PortRef>) -> Self {
        Self::Wire(from.into())
    }

    /// The value of a variable.
    pub fn var(name: &str) -> Self {
        Self::Var(name.to_owned())
    }

    /// A bare name, such as `Linear`.
    pub fn name(name: &str) -> Self {
        Self::Name(name.to_owned())
    }

    /// The values directly inside a list or a draw.
    pub fn children(&self) -> &[Value] {
        match self {
            Self::List(items) | Self::Draw(_, items) | Self::Foreign(items) => items,
            _ => &[],
        }
    }

    pub fn children_mut(&mut self) -> &mut [Value] {
        match self {
            Self::List(items) | Self::Draw(_, items) | Self::Foreign(items) => items,
            _ => &mut [],
        }
    }

    pub(crate) fn is_deeper_than(&self, depth: usize) -> bool {
        self.children().iter().any(|child| depth == 0 || child.is_deeper_than(depth - 1))
    }

    /// The wires in this value, however deep.
    pub fn wires(&self) -> impl Iterator<Item = &PortRef> {
        self.walk().filter_map(|part| match part {
            Self::Wire(wire) => Some(wire),
            _ => None,
        })
    }

    /// This value and all that are inside it, outermost first.
    pub fn walk(&self) -> impl Iterator<Item = &Value> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.children().iter().rev());
            Some(next)
        })
    }
}

macro_rules! conversions {
    ($($type:ty: |$value:ident| $body:expr,)*) => {$(
        impl From<$type> for Value {
            fn from($value: $type) -> Self {
                $body
            }
        }
    )*};
}

conversions! {
    bool: |value| Self::Bool(value),
    i32: |value| Self::Int(value.into()),
    i64: |value| Self::Int(value),
    usize: |value| Self::Int(value.try_into().unwrap_or(i64::MAX)),
    f64: |value| Self::Float(value),
    &str: |value| Self::Text(value.to_owned()),
    String: |value| Self::Text(value),
    &std::path::Path: |value| Self::Text(value.to_string_lossy().into_owned()),
    DType: |value| Self::Name(value.to_string()),
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(items: [T; N]) -> Self {
        Vec::from(items).into()
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
