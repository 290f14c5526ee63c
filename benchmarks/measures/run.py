"""Run-to-exit of `true`, recorded."""

from ..peers import bwrap
from ..peers.pueue import Pueue
from ..peers.srt import Srt
from ..peers.supervisord import Supervisord
from ..sampling import medians, timed
from ..table import compare
from ..user import new_user


def measure():
    with new_user() as user, user.connect() as rpc, new_user() as other:
        supervisord = Supervisord(other, {"true": "true"})

        def run(**options):
            params = user.params(argv=["true"], **options)
            worker = rpc.call("worker.wait", id=rpc.call("worker.run", **params)["id"])
            assert worker["state"] == "done", worker

        samplers = {
            "default": lambda: timed(run),
            "ours": lambda: timed(run, net="none"),
            "bwrap": lambda: bwrap.run_true(user),
            "sandbox": lambda: bwrap.run_true_as_a_worker(user),
            "supervisord": lambda: timed(supervisord.run, "true"),
        }
        ms = medians(samplers, 100)
        title = "`true` over the socket"
        yield compare(title, ms["default"], "bare bwrap", ms["bwrap"], at_most=4)
        yield compare("With `--net none`", ms["ours"], "bare bwrap", ms["bwrap"], at_most=1.5)
        yield compare("", ms["ours"], "supervisord, no sandbox", ms["supervisord"])
        yield compare("Its sandbox alone", ms["sandbox"], "bare bwrap", ms["bwrap"])

        pueue, srt = Pueue(other), Srt(other)
        samplers = {
            "ours": lambda: timed(user.agent_box, "run", "--", "true"),
            "pueue": lambda: timed(lambda: pueue.wait(pueue.start("true"))),
            "srt": lambda: timed(other.execute, *srt.attached("true")),
        }
        ms = medians(samplers, 7)
        yield compare("`run -- true` as a command", ms["ours"], "pueue, no sandbox", ms["pueue"])
        yield compare("", ms["ours"], "sandbox-runtime", ms["srt"])
