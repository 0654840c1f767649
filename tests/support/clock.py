"""A wall clock that a test can move, for the Python processes that it starts."""

import os

_HOOK = """
import pathlib, sys, time
real, file = time.time, pathlib.Path(__file__).with_name("offset")

def moved():
    # gRPC compares this with the clock of its C core, which stays as it is.
    is_grpc = sys._getframe(1).f_globals["__name__"].startswith("grpc")
    return real() + (0 if is_grpc else float(file.read_text()))

time.time = moved
"""


class Clock:
    """Give its `env` to a process."""

    def __init__(self, folder):
        self._folder = folder
        self.set(0)
        (folder / "sitecustomize.py").write_text(_HOOK)
        paths = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
        self.env = {"PYTHONPATH": os.pathsep.join(paths)}

    def set(self, seconds_ahead):
        (draft := self._folder / "draft").write_text(str(seconds_ahead))
        draft.replace(self._folder / "offset")
