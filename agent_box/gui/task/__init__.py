"""One task's page: its header, its tabs, and the views in them."""
