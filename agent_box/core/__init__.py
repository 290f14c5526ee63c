"""What both the supervisor and an interactive launch need. Nothing here is a front end."""
