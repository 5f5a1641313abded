"""The client for chat models, used by extraction and by ask."""
