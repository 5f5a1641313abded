"""The write path: capture, the extraction queue, version chains and notes."""
