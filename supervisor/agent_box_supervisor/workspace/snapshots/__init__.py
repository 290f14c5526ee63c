"""What a folder held before and after each worker, and the differences. Everything here blocks."""
