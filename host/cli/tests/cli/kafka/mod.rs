//! The Kafka source and sink, on a real broker.
