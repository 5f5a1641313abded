"""`ask`: one answer across pages, every sentence of which cites something that was really retrieved."""
