//! What collectors send, and the progress of discovery.
