"""Every table, migration and SQL statement. Table objects never leave this package."""
