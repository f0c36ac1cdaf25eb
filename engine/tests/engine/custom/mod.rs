//! The user's own functions and kernels.
