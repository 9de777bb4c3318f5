//! Follows logs, hooks and checkouts, and hands what it finds to a server.
