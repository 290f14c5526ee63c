"""Some builds of Python, such as conda-forge's, lack the newer Linux system calls."""

REMOVE_THEM = """
import os, signal
for module, names in (
    (os, ("memfd_create", "MFD_CLOEXEC", "pidfd_open", "P_PIDFD", "setns", "unshare")),
    (signal, ("pidfd_send_signal",)),
):
    for name in names:
        vars(module).pop(name, None)
"""


def test_workers_run_and_stop_without_those_calls(box, put):
    box.env["PYTHONPATH"] = str(put("site/sitecustomize.py", REMOVE_THEM).parent)
    box.cli("run", "-d", "--", "sleep", "600")
    assert "no process is left" in box.cli("cancel", "1").stdout
    for net in ("host", "standard"):
        assert box.cli("run", "--net", net, "--", "echo", "well").stdout == "well\n"
