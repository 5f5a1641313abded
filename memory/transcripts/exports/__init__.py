"""What chat apps export, as JSON or as a table."""
