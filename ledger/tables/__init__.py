"""The queries on each table, and its rows."""
