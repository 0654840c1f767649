"""Studio portraits from the shared data, and ways to spoil them."""

from PIL import Image, ImageDraw, ImageFilter


def portraits(shared):
    """Each person's neutral and smiling picture."""
    folders = sorted((shared / "data/london").glob("[0-9]*"))
    return [[Image.open(f / f"{f.name}_{view}.jpg") for view in ("03", "08")] for f in folders]


def covered(picture, box, colour):
    picture = picture.copy()
    ImageDraw.Draw(picture).rounded_rectangle(box, 40, fill=colour)
    return picture


ODD = {
    "upside down": lambda picture: picture.rotate(180),
    "sunglasses": lambda picture: covered(picture, (215, 248, 425, 308), "black"),
    "mask": lambda picture: covered(picture, (222, 322, 418, 460), "lightblue"),
    "blurred": lambda picture: picture.filter(ImageFilter.GaussianBlur(5)),
    "shaken": lambda picture: picture.filter(ImageFilter.BoxBlur((10, 0))),
    "cap": lambda picture: covered(picture, (200, 120, 440, 262), "navy"),
}
