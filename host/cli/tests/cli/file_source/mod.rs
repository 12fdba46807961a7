//! The file source, as whole jobs use it.
