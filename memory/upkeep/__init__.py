"""Erasing, checking, exporting and importing."""
