//! A review and its trace.
