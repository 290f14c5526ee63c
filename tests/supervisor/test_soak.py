from .soak import soak


def test_a_short_soak(box, capsys):
    soak(box, workers=50, kills=3, tasks=2, landings=1)
    assert "integrity_check: ok" in capsys.readouterr().out
