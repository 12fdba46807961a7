//! Where snapshots live: layout, ownership and collection.
