"""What a task changed, and taking that into the user's folder or out of it again.

A folder's content is an immutable tree (`trees`), and a task is a log of operations on such trees
(`log`). The diff, `apply`, `undo` and "what is applied" are all derived from that log.

Everything here blocks, and runs on a thread that has the project's store to itself.
"""
