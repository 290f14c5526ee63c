"""The folder that a worker works in, and what changed there."""
