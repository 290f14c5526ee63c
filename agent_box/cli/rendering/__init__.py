"""Turning workers, tasks and events into the text that a terminal shows."""
