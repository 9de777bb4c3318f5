//! The review pipeline.
