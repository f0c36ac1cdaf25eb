//! Runs the Python functions that graphs name.

use pyo3::prelude::*;

#[pyfunction]
pub fn host_functions() {}
