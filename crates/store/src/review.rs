//! SQL for review.
