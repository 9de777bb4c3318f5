//! SQL for query.
