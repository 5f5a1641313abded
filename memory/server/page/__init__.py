"""The page for people: plain forms and links, rendered on the server, with no script."""
