"""What this machine, or the container on it, gives the process."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def cores(process: Path = Path("/proc/self")) -> int:
    """How many processors it may use, which in a container may be few of the machine's."""
    seen = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = []
    with suppress(OSError, ValueError):  # Only Linux has control groups.
        quotas = [quota for group in _control_groups(process) if (quota := _quota(group))]
    return min([seen, *map(math.ceil, quotas)])


def drop_service_links() -> None:
    """Removes variables such as EIGENGATE_PORT=tcp://10.0.0.1:50051, which are no settings.

    Kubernetes gives every pod one for each service, named after the service.
    """
    for name, value in list(os.environ.items()):
        if re.fullmatch(r"EIGENGATE_(\w+_)?PORT", name) and re.match("(tcp|udp|sctp)://", value):
            del os.environ[name]


def _control_groups(process: Path) -> Iterator[Path]:
    """The folders of the process's groups and of those above them, whose quotas bind it too."""
    paths = {}
    for line in (process / "cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            paths["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    for line in (process / "mountinfo").read_text(errors="replace").splitlines():
        mount, _, source = line.partition(" - ")
        if group := paths.get(source.partition(" ")[0]):
            root, folder = mount.split()[3:5]
            # A container may have only its own part of the tree mounted.
            inside = group.relative_to(root) if group.is_relative_to(root) else PurePosixPath()
            yield from (Path(folder, each) for each in (inside, *inside.parents))


def _quota(group: Path) -> float | None:
    """In processors. No limit is written "max" in version 2, and -1 in version 1."""
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = " ".join((group / name).read_text() for name in names).split()
            return int(quota) / int(period) if int(quota) > 0 else None
    return None
