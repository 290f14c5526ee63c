"""From a profile and options to a sandbox, for the supervisor and for a terminal."""
