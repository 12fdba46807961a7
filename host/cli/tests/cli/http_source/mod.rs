//! The `http` source.
