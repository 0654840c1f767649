"""A door reader: for each card, take frames, ask Eigengate, and open only on an allow.

    export EIGENGATE_API_KEY=$(eigengate keys create reader --scope decide --door front)
    python door_reader.py front FRAMES_FOLDER

Cards come one a line on stdin, as from a USB reader that acts as a keyboard. Replace `capture`
and `unlock` with your camera and relay.
"""

import os
import sys
from pathlib import Path

from eigengate.client import Client, Door


def capture(folder: Path) -> list[bytes]:
    """Stand in for a camera, with three pictures from a folder."""
    return [file.read_bytes() for file in sorted(folder.iterdir())[-3:]]


def unlock() -> None:
    """Stand in for a relay, which should lock again by itself after a few seconds."""
    print("open", flush=True)


def admits(door: Door, card: str, camera: Path) -> bool:
    try:
        decision = door.decide(capture(camera), card=card)
    except Exception as error:
        # Whatever failed, the door stays shut and the reader lives to take the next card.
        print(f"shut: {error}", flush=True)
        return False
    if not decision.allowed:
        print(f"shut: {decision.reason}", flush=True)
    return decision.allowed


def main(door: str, camera: str) -> None:
    server = os.environ.get("EIGENGATE_SERVER", "127.0.0.1:50051")
    # A short deadline, because a late allow would open the door for whoever stands there by then.
    with Client(server, timeout=3, retry_for=1) as client:
        for line in sys.stdin:
            if admits(client.door(door), line.strip(), Path(camera)):
                unlock()


if __name__ == "__main__":
    main(*sys.argv[1:])
