"""The tools and packages with which tests set real projects up."""

import shutil
from importlib.metadata import distribution
from pathlib import Path

TOOLS = Path(__file__).parents[2] / ".tools"
PYTHON_PACKAGES = ("pytest", "pluggy", "iniconfig", "packaging", "pygments")


def copy_packages(names, target):
    """Install packages from the tests' own environment, as there is no index to ask."""
    for package in map(distribution, names):
        for file in package.files:
            if ".." not in file.parts and file.suffix != ".pyc":
                (target / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(package.locate_file(file), target / file)
