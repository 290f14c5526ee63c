"""The pages that the sidebar leads to, and the parts that only they use."""
