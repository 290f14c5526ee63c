"""`agent-box doctor`: checks that try the real thing, and start no supervisor."""
