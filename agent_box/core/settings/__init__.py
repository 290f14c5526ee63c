"""What the user sets, and where: the state folder, TOML files, run options and units."""
