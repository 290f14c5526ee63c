"""Samples taken in turns, so that whatever else the machine does falls on all alike."""

import random
import statistics
import time

# The kernel takes a sandbox down after its exit. That must not be charged to the next sample.
SETTLE_SECONDS = 0.01


def timed(action, *args, **options):
    """How many milliseconds `action` takes."""
    began = time.perf_counter()
    action(*args, **options)
    return (time.perf_counter() - began) * 1000


def interleave(samplers, rounds, *, warm_up=1):
    """Each sampler's results, by its name. Every round calls each once, in a new order."""
    order, shuffle = list(samplers), random.Random(0).shuffle
    samples = {name: [] for name in samplers}
    for _ in range(warm_up + rounds):
        shuffle(order)
        for name in order:
            time.sleep(SETTLE_SECONDS)
            samples[name].append(samplers[name]())
    return {name: taken[warm_up:] for name, taken in samples.items()}


def medians(samplers, rounds):
    return {name: statistics.median(s) for name, s in interleave(samplers, rounds).items()}
