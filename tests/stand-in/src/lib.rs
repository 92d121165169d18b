//! Stands in for a GPU driver in tests.
