"""What the window knows and does, with no widget: the connection, tasks and profiles."""
