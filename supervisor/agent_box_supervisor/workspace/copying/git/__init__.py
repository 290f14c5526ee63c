"""The private repositories in a copy: making them, catching them up, and reading them."""
