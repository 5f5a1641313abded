"""Version chains, validity, edits by hand, and the outdated words in turns."""
