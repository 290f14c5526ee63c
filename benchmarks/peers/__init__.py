"""The programs that agent-box is compared with, each with its settings."""

from pathlib import Path

INSTALLED = Path(__file__).parents[2] / ".tools/peers"
