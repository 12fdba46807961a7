//! Rillgate's vocabulary: job files, batches, keys, time, fields and the state trait.
