"""The database: its threads, its queries and its rows."""
