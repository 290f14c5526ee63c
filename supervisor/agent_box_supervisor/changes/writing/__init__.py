"""The one writer for the user's folder, which `apply` and `undo` share. Everything here blocks."""
