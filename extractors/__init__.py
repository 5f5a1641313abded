"""Turns in, proposed facts and their relations out. Nothing here touches storage."""
