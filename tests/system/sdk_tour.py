"""The SDK's calls against a server, for test_install.py to run in another environment.

Arguments: the server's address, then two folders that each hold one person's ten pictures.
"""

import sys
from pathlib import Path

from eigengate.client import Client

address, *folders = sys.argv[1:]
ada, grace = ([Path(folder, f"{n}.pgm") for n in range(1, 11)] for folder in folders)

with Client(address) as client:
    client.create_gallery("staff", method="svd", features="pixels", framing="cropped")
    staff = client.gallery("staff")
    done = staff.enroll("ada", [str(ada[0]), ada[1].read_bytes(), *ada[2:5], b"no picture"])
    assert len(done.accepted) == 5
    assert [rejection.reason for rejection in done.rejected] == ["unreadable"]
    staff.enroll("grace", grace[:5], pick="largest")

    model = staff.train()
    assert model.rank >= 1
    assert 0 <= model.relative_error < 1

    seen = staff.identify(ada[0], top=3)
    assert (seen.verdict, seen.person_id, len(seen.faces)) == ("match", "ada", 1)
    assert [candidate.person_id for candidate in seen.candidates] == ["ada", "grace"]
    assert seen.candidates[0].score > seen.candidates[1].score
    assert staff.verify("ada", ada[0]).verdict == "match"
    assert staff.verify("ada", grace[0]).verdict == "unknown"
    staff.delete_person("ada")
    assert staff.identify(ada[0]).person_id is None

    small = client.compress(ada[0], method="svd", rank=10)
    assert small.rank == 10
    assert len(small.data) < ada[0].stat().st_size
    assert min(small.mse, small.truncation_mse) > 0
    assert small.psnr > 25
    assert small.thesis_ratio > 1
    assert client.decompress(small.data).startswith(b"\x89PNG")
