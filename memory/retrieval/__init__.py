"""The read path: lanes, fusion, the token budget and answers."""
