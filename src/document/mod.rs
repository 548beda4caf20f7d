//! Word files in memory.
