"""The read path: filters, lanes, fusion and the token budget."""
