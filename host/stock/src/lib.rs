//! The stock operators' components, embedded.
