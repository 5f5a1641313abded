"""Text written for people to read: chat logs, captions and meeting transcripts."""
