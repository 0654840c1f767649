"""Ends with one line on a machine for which a dependency of the server has no wheel."""

import platform
import sys


def obstacle(macos: str, processor: str, python: tuple[int, int]) -> str | None:
    """`macos` is its version, and empty on other systems."""
    # A Python built for an old macOS is told 10.16 by every later one.
    if macos and macos != "10.16" and int(macos.partition(".")[0]) < 14:
        return f"The server needs macOS 14 or newer: OpenCV or FAISS has no wheel for {macos}."
    if macos and processor == "x86_64" and python >= (3, 14):
        return (
            "On an Intel Mac, onnxruntime has no wheel for Python 3.14 or newer. "
            "Delete .tools and .venv, and name an older one: make PYTHON=python3.13 ..."
        )
    return None


if __name__ == "__main__":
    sys.exit(obstacle(platform.mac_ver()[0], platform.machine(), sys.version_info[:2]))
