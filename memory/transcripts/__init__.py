"""Reads transcripts: one small reader for each format, chosen by content in `formats`."""
