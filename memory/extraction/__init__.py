"""From queued turns to stored facts: windows, quote checks, candidates and verdicts."""
