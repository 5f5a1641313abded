"""What the library returns."""
