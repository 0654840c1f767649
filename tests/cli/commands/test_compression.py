import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps
from typer.testing import CliRunner

from eigengate.cli.app import app

PIXELS = np.random.default_rng(0).integers(0, 256, (12, 20, 3), np.uint8)


def run(line, code=0):
    result = CliRunner().invoke(app, line.split())
    assert not isinstance(result.exception, Exception), result.exception
    assert result.exit_code == code, result.output
    return json.loads(result.stdout) if "--json" in line else result.output


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "a.png", "b.png", "a.bmp":
        Image.fromarray(PIXELS).save(name)


def test_one_file_is_written_beside_its_input_with_the_fields_of_the_sdk(client):
    found = run("compress a.bmp --rank 2 --json")
    small = client.compress("a.bmp", rank=2)
    assert Path("a.egc").read_bytes() == small.data
    fields = {name: getattr(small, name) for name in small.__slots__ if name != "data"}
    assert found == {"input": "a.bmp", "output": "a.egc", "bytes": len(small.data), **fields}


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("x.JPG", "JPEG"),
        ("x.webp", "WEBP"),
        ("x.tif", "TIFF"),
        ("x.bmp", "BMP"),
        ("x.ppm", "PPM"),
        ("x", "PNG"),
    ],
)
def test_the_format_follows_the_name(name, kind):
    assert run("compress a.png --psnr inf --json")["psnr"] is None
    run(f"decompress a.egc -o {name}")
    assert Image.open(name).format == kind
    assert kind == "JPEG" or (np.asarray(Image.open(name)) == PIXELS).all()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("compress a.png", "exactly one"),
        ("compress a.png b.png --rank 1 --method pca", "svd, nmf"),
        ("compress a.png --rank 1 -o small.jpg", "not .jpg"),
        ("compress a.png b.png --rank 1 -o small.egc", "must name a folder"),
        ("compress a.png --rank 1 -fo link.egc", "is the input"),
        ("compress a.png b.egc --rank 1 -f", "b.egc is the input"),
        ("compress a.png a.bmp --rank 1 -fo new", "both be written to new/a.egc"),
        ("compress a.png b.png --rank 1", "b.egc exists; add --force"),
        ("compress a.png --rank 1 -o none/a.egc", "no folder none"),
        ("decompress b.egc", "b.png exists"),
        ("decompress b.egc b.png -f", "b.png is the input"),
        ("decompress b.egc -o back.xyz", "cannot write a .xyz file"),
        ("decompress b.egc -o back.pgm", "has colour"),
        ("decompress b.egc -o back.png --format jpg", "contradicts"),
        ("decompress a.png -fo b.png", "cannot decompress"),
    ],
)
def test_a_refusal_changes_no_file(line, words):
    run("compress b.png --rank 1")
    os.link("a.png", "link.egc")
    before = files()
    assert words in run(line, code=2)
    assert files() == before


def test_a_bad_file_does_not_lose_the_others():
    Path("notes.txt").write_text("no picture")
    found = run("compress a.png notes.txt absent.png b.png --psnr 30 -o small --json", code=1)
    assert [one.get("output") or one["error"]["reason"] for one in found] == [
        "small/a.egc",
        "UNREADABLE_PICTURE",
        "UNREADABLE_PICTURE",
        "small/b.egc",
    ]
    assert "Skipped notes.txt" in run("decompress notes.txt small/b.egc --format jpg", code=1)
    assert Image.open("small/b.jpg").format == "JPEG"
    assert len(run("decompress small/a.egc -o back/ --json")) == 1
    run("decompress notes.txt absent.egc", code=2)


def test_transparency_is_refused_unless_flattened():
    Image.new("RGBA", (8, 8)).save("clear.png")
    error = run("compress clear.png --rank 1 --json", code=2)["error"]
    assert error["reason"] == "TRANSPARENT_PICTURE"
    assert "--flatten" in error["message"]
    run("compress clear.png --psnr inf --flatten")
    run("decompress clear.egc -f")
    assert np.asarray(Image.open("clear.png")).min() == 255


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_picture_comes_back_upright(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(PIXELS).save("turned.jpg", exif=exif)
    run("compress turned.jpg --psnr inf")
    run("decompress turned.egc")
    assert np.array_equal(
        Image.open("turned.png"), ImageOps.exif_transpose(Image.open("turned.jpg"))
    )
