"""Copying what a worker wrote, for a throwaway copy."""

import os

from agent_box_supervisor.workspace.copying.duplicating import duplicate


def test_links_stay_links_and_pipes_are_passed_over(tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "secret").write_text("secret")
    (own := tmp_path / "own/home/deep").mkdir(parents=True)
    (own / "tool").write_text("text")
    (own / "tool").chmod(0o750)
    (own / "link").symlink_to(outside)
    os.mkfifo(own / "pipe")

    duplicate(str(tmp_path / "own"), b"home", str(copy := tmp_path / "copy"), lambda: None)
    assert sorted(os.listdir(copy / "deep")) == ["link", "tool"]
    assert (copy / "deep/link").readlink() == outside
    assert (copy / "deep/tool").read_text() == "text"
    assert (copy / "deep/tool").stat().st_mode & 0o777 == 0o750

    duplicate(str(own), b"link/secret", str(tmp_path / "stolen"), lambda: None)
    assert not (tmp_path / "stolen").exists()
