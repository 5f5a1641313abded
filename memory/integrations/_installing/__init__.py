"""Adds the hook and the MCP server to clients' settings, and takes them out again, keeping all else."""
