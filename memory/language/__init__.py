"""Terms, word classes, chunks, Markdown and dates in text. Nothing here touches storage."""
