"""Installs the server programs that the tests start, then runs a command that can find them."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Program:
    """An executable, and the package that holds it for each installer that has one."""

    name: str
    apt: str | None
    brew: str
    conda: str
    # Patterns, from the root, for the folders in which an installer keeps it off PATH.
    folders: tuple[str, ...] = ()


POSTGRES = Program(
    "postgres",
    apt="postgresql",
    brew="postgresql@17",
    conda="postgresql",
    folders=(
        "usr/lib/postgresql/*/bin",
        "opt/homebrew/opt/postgresql@*/bin",
        "usr/local/opt/postgresql@*/bin",
    ),
)
MOSQUITTO = Program(
    "mosquitto",
    apt="mosquitto",
    brew="mosquitto",
    conda="mosquitto",
    folders=("usr/sbin", "opt/homebrew/sbin", "usr/local/sbin"),
)
PGBOUNCER = Program(
    "pgbouncer", apt="pgbouncer", brew="pgbouncer", conda="pgbouncer", folders=("usr/sbin",)
)
MEDIAMTX = Program("mediamtx", apt=None, brew="mediamtx", conda="mediamtx")
GO_LIBRARIES = (
    "golang-google-grpc-dev golang-google-protobuf-dev golang-github-golang-protobuf-1-5-dev"
)
PROGRAMS = [
    Program("redis-server", apt="redis-server", brew="redis", conda="redis-server"),
    POSTGRES,
    PGBOUNCER,
    MOSQUITTO,
    MEDIAMTX,
    Program("chromium", apt="chromium", brew="chromium", conda="chromium"),
    Program("go", apt="golang-go", brew="go", conda="go"),
    Program("protoc-gen-go", apt="protoc-gen-go", brew="protoc-gen-go", conda="protoc-gen-go"),
    Program(
        "protoc-gen-go-grpc",
        apt=f"protoc-gen-go-grpc {GO_LIBRARIES}",
        brew="protoc-gen-go-grpc",
        conda="protoc-gen-go-grpc",
    ),
]

PREFIX = Path(__file__).resolve().parents[1] / ".tools" / "programs"

# Debian's packages start their servers unless policy-rc.d forbids it, and enable them for the
# next boot. Tests start their own, so both are undone for the units that this install brings.
APT_INSTALL = r"""
set -e
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
  trap 'rm -f $policy' EXIT
  trap 'exit 1' HUP INT TERM
  printf '#!/bin/sh\nexit 101\n' > $policy
  chmod +x $policy
fi
apt-get update -qq || true
DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $1
if [ -d /run/systemd/system ]; then
  dpkg -L $1 | grep '/systemd/system/[^/@]*\.service$' | while read -r unit; do
    systemctl disable "${unit##*/}"
  done
fi
"""


def installers(program: Program) -> dict[str, list[str]]:
    """The commands that could install a program, by the tool that each needs."""
    as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    conda = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
    prefix = str(PREFIX / program.name)
    apt = {"apt-get": [*as_root, "sh", "-c", APT_INSTALL, "sh", program.apt]} if program.apt else {}
    return {
        **apt,
        "brew": ["brew", "install", program.brew],
        "micromamba": ["micromamba", "create", *conda, "--prefix", prefix, program.conda],
    }


def find(program: Program) -> str | None:
    """The program's path: on PATH, or else in the latest of its own folders."""
    found = (str(folder) for pattern in program.folders for folder in Path("/").glob(pattern))
    folders = sorted(found, reverse=True)
    return shutil.which(program.name, path=os.pathsep.join([*os.get_exec_path(), *folders]))


def provide(program: Program) -> bool:
    """Whether the program is there, after trying each installer that this machine has."""
    os.environ["PATH"] += os.pathsep + str(PREFIX / program.name / "bin")
    for tool, command in installers(program).items():
        if find(program):
            break
        if shutil.which(tool) and shutil.which(command[0]):
            print(f"Installing {program.name} with {tool}", flush=True)
            subprocess.call(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    return find(program) is not None


def main() -> None:
    for program in PROGRAMS:
        if not provide(program):
            other = f"`sudo apt-get install {program.apt}`" if program.apt else "micromamba"
            print(
                f"Could not install {program.name}, so the tests that need it cannot run. Get it "
                f"with {other} or `brew install {program.brew}`.",
                file=sys.stderr,
            )
    os.execvp(sys.argv[1], sys.argv[1:])


if __name__ == "__main__":
    main()
