"""Terms, passages, embeddings and Chroma: all derived from the store, and all rebuildable."""
