//! Looking at samples and data sets.
