"""Staying behind a launch, which replaces its process, to say something once it has ended."""

import ctypes
import os
import signal

_PR_SET_PDEATHSIG = 1


def fork_and_wait() -> int | None:
    """None in the child. In the parent, the child's exit code as a shell would give it.

    The child dies with the parent, so that killing the command still ends the launch.
    """
    parent, keys = os.getpid(), (signal.SIGINT, signal.SIGQUIT)
    signal.pthread_sigmask(signal.SIG_BLOCK, keys)
    if not (child := os.fork()):
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent:
            os._exit(1)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, keys)
        return None
    # The terminal sends its keys to both processes, and they are meant for the agent.
    usual = {key: signal.signal(key, signal.SIG_IGN) for key in keys}
    signal.pthread_sigmask(signal.SIG_UNBLOCK, keys)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    for key, handler in usual.items():
        signal.signal(key, handler)
    return code if code >= 0 else 128 - code
