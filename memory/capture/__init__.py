"""Turns in: from calls and from files, without storing any twice."""
