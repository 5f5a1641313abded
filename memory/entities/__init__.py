"""Who and what facts are about: resolving names, merging, and compiled pages."""
