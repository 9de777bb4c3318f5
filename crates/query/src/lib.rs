//! GraphQL and MCP over the stored graph.
