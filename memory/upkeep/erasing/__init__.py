"""Erasure. The rows go in one transaction; then their bytes are wiped, after a crash if need be."""
