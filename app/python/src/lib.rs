//! `pasteup._native`, which the package's Python files are built on.

mod background;
mod detection;
mod dlpack;
mod draft;
mod function;
mod release;
mod run;
mod run_info;
mod stepper;
mod tensor;

use pasteup::ErrorKind;
use pasteup_cuda::PythonEnvironment;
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

fn raise(error: impl Into<pasteup::Error>) -> PyErr {
    let error = error.into();
    match error.kind() {
        ErrorKind::Invalid => InvalidError::new_err(error.to_string()),
        _ => Error::new_err(error.to_string()),
    }
}

/// Carries out a call of the `pasteup` command, and gives its exit status.
#[pyfunction]
fn command(py: Python<'_>, call: Vec<OsString>) -> u8 {
    py.detach(|| pasteup::run_command(&call))
}

/// Sets the calling thread's CUDA graph capture mode, and returns the previous one, if any.
#[pyfunction]
#[pyo3(signature = (mode=pasteup_cuda::RELAXED_CAPTURE_MODE))]
fn swap_capture_mode(mode: i32) -> Option<i32> {
    pasteup_cuda::swap_capture_mode(mode)
}

fn own_environment(py: Python<'_>) -> PyResult<PythonEnvironment> {
    let sys = py.import("sys")?;
    let prefixes = vec![sys.getattr("prefix")?.extract()?, sys.getattr("base_prefix")?.extract()?];
    let sites = sys.getattr("path")?.try_iter()?.filter_map(|entry| entry.ok()?.extract().ok());
    Ok(PythonEnvironment { prefixes, sites: sites.collect() })
}

#[pymodule(name = "_native")]
mod native {
    use pyo3::prelude::*;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        super::own_environment(module.py()).map(super::PythonEnvironment::search)
    }

    #[pymodule_export]
    use super::{
        Error, InvalidError, command,
        draft::{Draft, Graph, functions},
        function::host_functions,
        run::{Run, available_threads, check},
        run_info::RunInfo,
        stepper::Stepper,
        swap_capture_mode,
        tensor::Tensor,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
