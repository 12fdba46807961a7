//! Threads, tasks and a job's life cycle.
