"""MCP, REST and the web page: thin adapters over Memory."""
