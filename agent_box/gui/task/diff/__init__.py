"""The widgets that show a diff: its files, one file's patch or images, and comments on lines."""
