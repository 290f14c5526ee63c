"""From a task's work to a commit on a branch of the user's. Everything here blocks."""
