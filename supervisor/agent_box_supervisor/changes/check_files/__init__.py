"""Which of a task's changes belong to its check, and its files with those changes taken back.

All of this is decided from trees, with no settings and without running anything. Where it cannot
tell, it counts a file as the check's: that costs a second run, and at worst a person's look.
"""
