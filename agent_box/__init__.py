"""Sandboxed coding agents: what a box is, and the front ends that drive the supervisor."""

__version__ = "0.3.0"
