import pytest

from tests.support.scenes import git, stub_profile


@pytest.fixture
def project(box):
    """A repository whose `a.txt` and `src/b.txt` hold the lines 1 to 20, and a stub agent."""
    stub_profile(box)
    (box.project / "src").mkdir()
    for name in ("a.txt", "src/b.txt"):
        (box.project / name).write_text("".join(f"{number}\n" for number in range(1, 21)))
    git(box, "init")
    git(box, "add", ".")
    git(box, "commit", "-m", "First")
    return box.project
