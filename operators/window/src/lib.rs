//! The stock window operator.
