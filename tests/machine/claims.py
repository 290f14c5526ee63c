"""The claims that a run on the emulated machine has checked."""

failures = []


def check(claim, holds, seen=""):
    """A failure does not end the run, because another boot is costly."""
    print(f"{'ok' if holds else 'FAILED'}: {claim}" + ("" if holds else f"\n{seen}"))
    if not holds:
        failures.append(claim)
