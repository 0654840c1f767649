"""Installs the given version of uv in .tools."""

import subprocess
import sys
import venv
from importlib.util import find_spec

# Debian and Ubuntu ship Python without ensurepip; a system pip can then fill the environment.
bundled = find_spec("ensurepip") is not None
if not bundled and find_spec("pip") is None:
    sys.exit("This Python has no pip. On Debian or Ubuntu: sudo apt-get install python3-venv")
venv.create(".tools", symlinks=True, with_pip=bundled)
python = ".tools/bin/python"
pip = [python, "-m", "pip"] if bundled else [sys.executable, "-m", "pip", "--python", python]
install = ["install", "--quiet", "--disable-pip-version-check", f"uv=={sys.argv[1]}"]
sys.exit(subprocess.call([*pip, *install]))
