//! Tar archives as data sets.
