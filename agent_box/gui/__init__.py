"""The desktop window. Only `wsl` is public, and it alone imports without Qt."""
