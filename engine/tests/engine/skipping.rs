//! Runs that skip bad samples.
