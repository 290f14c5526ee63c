"""Tasks and interactive launches as clients see them: stored rows joined with live state."""
