"""The database, on aiosqlite: its connection, its queries and its rows."""
