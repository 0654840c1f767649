"""Galleries with the thesis's settings, and how well they recognize."""

THESIS = {"features": "pixels", "framing": "cropped"}


def split(people, count=None):
    """Pictures 1-5 and 6-10 of the first `count` people who have all ten."""
    complete = [(name, files) for name, files in people.items() if len(files) == 10][:count]
    return (
        {name: files[:5] for name, files in complete},
        {name: files[5:] for name, files in complete},
    )


def enroll_all(gallery, people):
    for name, files in people.items():
        assert len(gallery.enroll(name, files).accepted) == len(files)


def nearest(gallery, picture):
    """The top candidate, whatever the verdict."""
    candidates = gallery.identify(picture).candidates
    return candidates[0].person_id if candidates else None


def accuracy(gallery, probes):
    """The share of probes whose top candidate is right."""
    hits = [nearest(gallery, file) == name for name, files in probes.items() for file in files]
    return sum(hits) / len(hits)
