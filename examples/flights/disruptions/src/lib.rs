//! Finds spells of delayed departures.
