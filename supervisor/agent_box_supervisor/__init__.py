"""The supervisor: one process a home, parent of every worker. Nothing here is public."""
