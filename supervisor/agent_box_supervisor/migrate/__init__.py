"""Converts the tasks of stored formats 1 and 2. No other package knows those formats.

It is imported only by a supervisor that starts in a home with something to convert.
"""

from .home import convert_home

__all__ = ["convert_home"]
