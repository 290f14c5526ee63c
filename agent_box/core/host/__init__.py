"""Looking at the user's machine: its programs, settings, caches and repositories."""
