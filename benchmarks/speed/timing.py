"""Clocks, and the lines that report them."""

import statistics
import time


def once(run):
    """The seconds that `run` took, and its result."""
    began = time.perf_counter()
    result = run()
    return time.perf_counter() - began, result


def each(run, items):
    return [once(lambda item=item: run(item))[0] for item in items]


def median(run, items):
    return statistics.median(each(run, items))


def side_by_side(runs, items, rounds=5):
    """Each run's median. They take turns, so that a change in the machine's load hits them all."""
    times = [[] for _ in runs]
    for _ in range(rounds):
        for run, taken in zip(runs, times, strict=True):
            taken += each(run, items)
    return [statistics.median(taken) for taken in times]


def shown(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def verdict(met):
    return "met" if met else "MISSED"


def against(work, ours, peer, theirs, floor=None):
    ratio = theirs / ours
    end = f" (floor {floor}x: {verdict(ratio >= floor)})" if floor else ""
    print(f"{work}: {shown(ours)}; {peer} {shown(theirs)}; {ratio:.2f}x{end}", flush=True)


def at_most(what, value, limit, unit="x"):
    print(f"{what}: {value:.3g}{unit} (limit {limit}{unit}: {verdict(value <= limit)})", flush=True)
