//! SQL for live.
