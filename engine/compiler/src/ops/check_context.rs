//! What an operator sees while the graph is checked.

use super::WireType;
use super::wire_type::Side;
use crate::argument::Arguments;

/// An error from an operator's check, with the argument at fault if there is one.
pub struct CheckError {
    pub argument: Option<&'static str>,
    pub message: String,
}

impl CheckError {
    pub fn node<T>(message: impl ToString) -> Result<T, Self> {
        Err(Self { argument: None, message: message.to_string() })
    }

    pub fn argument<T>(name: &'static str, message: impl ToString) -> Result<T, Self> {
        Err(Self { argument: Some(name), message: message.to_string() })
    }
}

pub struct CheckContext<'a> {
    pub args: &'a Arguments,
    /// What each checked port carries, by port id.
    pub types: &'a [WireType],
    pub batch_size: usize,
    /// The images attached to the main input, by name.
    pub attached: &'a [(String, WireType)],
}

impl CheckContext<'_> {
    /// What the node's main input carries.
    pub fn input(&self) -> WireType {
        self.args.main_input().map(|port| self.types[port].clone()).unwrap_or_default()
    }

    /// Refuses arguments from more than one of the groups.
    pub fn exclusive(&self, groups: &[&[&'static str]]) -> Result<(), CheckError> {
        let mut given =
            groups.iter().filter_map(|group| group.iter().find(|name| self.args.given(name)));
        match (given.next(), given.next()) {
            (Some(first), Some(second)) => CheckError::argument(
                second,
                format!("it can't go with `{first}`; remove one of them"),
            ),
            _ => Ok(()),
        }
    }

    /// Refuses a node that has none of these arguments.
    pub fn needs_one_of(&self, names: &[&str]) -> Result<(), CheckError> {
        if names.iter().any(|name| self.args.given(name)) {
            return Ok(());
        }
        CheckError::node(format!("it needs one of the arguments `{}`", names.join("`, `")))
    }

    /// A `[height, width]` argument, where it is the same for all samples.
    pub fn size(&self, name: &str) -> [Side; 2] {
        [0, 1].map(|axis| Some(*self.args.constant(name)?.get(axis)? as usize))
    }

    /// Refuses a constant list that is neither one value nor one for each channel.
    pub fn per_channel(&self, name: &'static str, channels: Side) -> Result<(), CheckError> {
        let (Some(values), Some(channels)) = (self.args.constant(name), channels) else {
            return Ok(());
        };
        super::lower_context::broadcast_channels(values, channels)
            .map(drop)
            .or_else(|cause| CheckError::argument(name, cause))
    }
}
