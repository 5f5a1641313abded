"""Storing Markdown notes, and keeping them in sync with their folders."""
