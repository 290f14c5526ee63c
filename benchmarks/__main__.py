"""Measure agent-box beside its peers, as a Markdown table. Exits with 1 on a missed target."""

import argparse
import signal
import sys
import time

from . import machine, table
from .measures import (
    cancel,
    commands,
    copies,
    download,
    gateway,
    growth,
    history,
    idle,
    leaks,
    output,
    run,
)

MEASURES = {
    module.__name__.rpartition(".")[2]: module
    for module in (
        *(leaks, run, cancel, commands, output, idle),
        *(history, copies, growth, download, gateway),
    )
}
# One alarm bounds a measure. A timeout on each process would make `subprocess` poll for its exit.
MEASURE_SECONDS = 600


def give_up(number, _frame):
    sys.exit(f"The benchmark was stopped by {signal.Signals(number).name}.")


def main():
    listed = (f"  {name:10}{m.__doc__.splitlines()[0]}" for name, m in MEASURES.items())
    parser = argparse.ArgumentParser(
        prog="benchmarks/run",
        description=__doc__,
        epilog="\n".join(["measures:", *listed]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help="all, unless some are named")
    names = parser.parse_args().measures or list(MEASURES)
    if unknown := [name for name in names if name not in MEASURES]:
        parser.error(f"no measure is called {unknown[0]}. Choose from {', '.join(MEASURES)}.")
    for number in (signal.SIGALRM, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, give_up)

    print(machine.describe(), table.HEAD, sep="\n\n", flush=True)
    missed = False
    for name in names:
        signal.alarm(MEASURE_SECONDS)
        began = time.monotonic()
        rows = list(MEASURES[name].measure())
        print(table.section(name, time.monotonic() - began, rows), flush=True)
        missed |= any(row.met is False for row in rows)
    return int(missed)


sys.exit(main())
