//! Runs components on Wasmtime, within limits, each call a transaction.
