"""Commits in the user's name, for `land` and for `apply --branch`, and what follows a commit.

Hooks and checks run the project's code, so they run in a sandbox on a throwaway copy. Signing and
pushing need the user's keys, so they run outside, where nothing that a worker wrote is obeyed.
"""
