//! Weighted sampling.
