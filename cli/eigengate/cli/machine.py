"""What this machine gives the process."""

import os


def cores() -> int:
    """How many processors it may use, which in a container may be few of the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
