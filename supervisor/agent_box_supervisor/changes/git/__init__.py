"""The git commands that reading and applying changes need. Each runs in a sandbox."""
