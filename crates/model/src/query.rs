//! Wire types of queries, templates and exchange.
