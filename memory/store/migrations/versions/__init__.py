"""One module for each storage format version."""
