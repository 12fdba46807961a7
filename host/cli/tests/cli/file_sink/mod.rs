//! The file sink, as whole jobs use it.
