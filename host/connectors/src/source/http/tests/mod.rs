//! The source without a server: bodies, and the log across checkpoints and restarts.

mod bodies;
mod log;
