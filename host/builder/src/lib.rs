//! Builds an operator's source into a WebAssembly component.
