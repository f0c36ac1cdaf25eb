//! `pasteup._native`, which the package's Python files are built on.

mod aside;
mod dlpack;
mod draft;
mod facts;
mod function;
mod run;
mod stepper;
mod tensor;

use pasteup::ErrorKind;
use pyo3::create_exception;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use std::ffi::OsString;

create_exception!(
    pasteup,
    Error,
    PyException,
    "A run failed. The message names the node or the file."
);
create_exception!(pasteup, InvalidError, Error, "The graph or an option is wrong.");

fn raise(error: pasteup::Error) -> PyErr {
    match error.kind() {
        ErrorKind::Invalid => InvalidError::new_err(error.to_string()),
        _ => Error::new_err(error.to_string()),
    }
}

/// Carries out a call of the `pasteup` command, and gives its exit status.
#[pyfunction]
fn command(py: Python<'_>, call: Vec<OsString>) -> u8 {
    py.detach(|| pasteup::cli::status_of(&call))
}

#[pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use super::{
        Error, InvalidError, command,
        draft::{Draft, Graph, functions},
        facts::Facts,
        function::host_functions,
        run::{Run, available_threads, check},
        stepper::Stepper,
        tensor::Tensor,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
