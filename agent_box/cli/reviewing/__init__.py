"""`continue --review`: a task's diff in the user's editor, and the comments typed into it."""
