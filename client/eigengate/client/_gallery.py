"""The calls that concern one gallery."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from datetime import date
from functools import partial
from typing import Unpack

from eigengate.client import _waiting, results
from eigengate.client._pictures import Picture, VideoFrame, each
from eigengate.client._requests import enrollment, galleries, invitations, people, streams
from eigengate.client._transport import Transport


class Gallery:
    """A handle on a gallery, from `Client.gallery` or `Client.create_gallery`."""

    def __init__(self, transport: Transport, name: str) -> None:
        self._transport = transport
        self.name = name

    def __repr__(self) -> str:
        return f"Gallery({self.name!r})"

    def info(self) -> results.GalleryInfo:
        """Return the gallery's settings, its counts and the state of its model."""
        return self._transport.run(galleries.get_gallery(self.name))

    def enroll(
        self,
        person_id: str,
        pictures: Picture | Iterable[Picture],
        *,
        pick: results.Pick | str | int | None = None,
        force: bool = False,
        liveness: bool = False,
    ) -> results.Enrollment:
        """Store pictures of one person, who is recognized from then on.

        A picture that cannot be used is a rejection, not an error. One that shows several faces
        is rejected unless `pick` is "largest" or a face's place in `Client.detect`'s list. One
        that seems to show someone else is rejected unless `force` is set.
        With `liveness`, so is one that does not pass as live.
        Repeating the call stores nothing twice.
        """
        refused: list[results.Rejection] = []
        parts = [
            self._transport.run(
                galleries.enroll(self.name, person_id, batch, pick, force, liveness)
            )
            for batch in enrollment.batches(pictures, refused)
        ]
        # With nothing to send, asking still reveals an unknown gallery or a wrong key.
        revision = parts[-1].revision if parts else self.info().revision
        return enrollment.join(parts, refused, revision)

    def enroll_many(
        self,
        people: Mapping[str, streams.Pictures] | Iterable[streams.Entry],
        *,
        pick: results.Pick | str | int | None = None,
        force: bool = False,
    ) -> Generator[results.PersonResult, None, None]:
        """Enrol people as the result is iterated, and yield each one's outcome in order."""
        return self._transport.exchange(
            streams.Enrolling(self.name, pick, force), streams.entries(people)
        )

    def train(
        self,
        *,
        on_progress: Callable[[results.Progress], object] | None = None,
        version: str = "",
        **settings: Unpack[results.SettingsOptions],
    ) -> results.Model:
        """Refit from scratch and wait for the model. A setting left out stays as it is."""
        fit = _waiting.Fit(on_progress)
        self._transport.follow(
            galleries.train(self.name, galleries.settings(**settings), version), fit.on_event
        )
        return fit.model()

    def identify(
        self,
        picture: Picture,
        *,
        top: int = 3,
        false_accept_rate: float | None = None,
        also: Iterable[str] = (),
    ) -> results.Identification:
        """Search the gallery for every face in a picture, with `top` candidates for each.

        It `also` searches those galleries, at one false accept rate for all together.
        """
        return self._transport.run(
            galleries.identify(self.name, picture, top, false_accept_rate, also)
        )

    def identify_stream(
        self, frames: Iterable[Picture], *, top: int = 3, false_accept_rate: float | None = None
    ) -> Generator[results.FrameResult, None, None]:
        """Identify a camera's frames. While the server is busy, it drops all but the newest."""
        return self._transport.exchange(
            streams.Identifying(self.name, top, false_accept_rate), each(frames)
        )

    def track(self, frames: Iterable[VideoFrame]) -> Generator[results.Tracking, None, None]:
        """Follow the faces in a video, with one verdict for each passage. No frame is dropped."""
        return self._transport.exchange(streams.Following(gallery=self.name), frames)

    def verify(
        self,
        person_id: str,
        picture: Picture,
        *,
        liveness: bool = False,
        false_accept_rate: float | None = None,
    ) -> results.Verification:
        """Compare the largest face with one person. With `liveness`, it must also pass as live."""
        return self._transport.run(
            galleries.verify(self.name, person_id, picture, liveness, false_accept_rate)
        )

    def people(self, *, search: str = "") -> Iterator[results.Person]:
        """Iterate by id over the people whose id, name, card or groups hold each word."""
        return self._transport.pages(partial(people.list_people, self.name, search))

    def person(self, person_id: str) -> results.Person:
        """Return one person."""
        return self._transport.run(people.get_person(self.name, person_id))

    def create_person(self, person_id: str) -> results.Person:
        """Create a person with no faces. `enroll` creates its person by itself."""
        return self._transport.run(people.create_person(self.name, person_id))

    def update_person(
        self, person_id: str, *, version: str = "", **details: Unpack[results.PersonOptions]
    ) -> results.Person:
        """Change the given details; None or an empty value clears one.

        A naive datetime or a date is local, and a date as an `_until` includes that whole day.
        """
        return self._transport.run(people.update_person(self.name, person_id, details, version))

    def add_card(self, person_id: str, card: str) -> results.Person:
        """Give a person a further card."""
        return self._transport.run(people.add_card(self.name, person_id, card))

    def block_card(self, card: str) -> results.Person | None:
        """Stop a card until it is unblocked, and return its holder unless they were erased."""
        return self._transport.run(people.block_card(self.name, card))

    def unblock_card(self, card: str) -> results.Person | None:
        """Undo `block_card`."""
        return self._transport.run(people.unblock_card(self.name, card))

    def withdraw_consent(self, person_id: str) -> results.Person:
        """Erase a person's faces, and refuse new ones until they get a `consent_reference`."""
        return self._transport.run(people.withdraw_consent(self.name, person_id))

    def invite(
        self, person_id: str, *, consent_text: str | None = None, until: date | None = None
    ) -> results.NewInvitation:
        """Make a link at which a person gives their consent and takes their own pictures.

        With no `consent_text`, it shows that of the gallery's latest invitation.
        """
        return self._transport.run(invitations.create(self.name, person_id, consent_text, until))

    def invitations(
        self, *, person_id: str | None = None, state: results.InvitationState | str | None = None
    ) -> Iterator[results.Invitation]:
        """Iterate over the invitations, newest first."""
        return self._transport.pages(partial(invitations.page, self.name, person_id, state))

    def invitation_images(self, invitation_id: int) -> list[bytes]:
        """Return the faces that await approval, as PNGs."""
        return self._transport.run(invitations.images(self.name, invitation_id))

    def approve_invitation(self, invitation_id: int, *, force: bool = False) -> results.Enrollment:
        """Enrol all of its pictures and record the consent, or do neither if one is rejected."""
        return self._transport.run(invitations.approve(self.name, invitation_id, force))

    def cancel_invitation(self, invitation_id: int) -> None:
        """End a link, and erase any pictures that came by it."""
        self._transport.run(invitations.cancel(self.name, invitation_id))

    def import_people(
        self,
        rows: Iterable[Mapping[str, object]],
        *,
        dry_run: bool = False,
        expire_missing: bool = False,
        confirm_leavers: int = 0,
        restore: bool = False,
    ) -> results.Import:
        """Create or update all rows or none. A row has `person_id` and details as keys.

        `expire_missing` ends the access of those whom only earlier imports list. If they are
        implausibly many, `confirm_leavers` must be their number. `restore` creates people under
        ids that were erased, merged or renamed.
        """
        options = expire_missing, confirm_leavers, restore
        return self._transport.run(people.import_people(self.name, rows, dry_run, *options))

    def delete_person(self, person_id: str, *, reference: str = "") -> int:
        """Delete a person and their faces. No later call names them.

        It returns the revision to give to `wait_for_erasure`. The event carries any `reference`.
        """
        return self._transport.run(people.delete_person(self.name, person_id, reference))

    def duplicates(self) -> list[results.Duplicate]:
        """Return the pairs of people who seem to be one, the likeliest first."""
        pages = self._transport.pages(partial(people.find_duplicates, self.name))
        return sorted(pages, key=lambda pair: -pair.score)

    def mixed_people(self) -> list[results.MixedPerson]:
        """Return the people whose own faces do not match each other."""
        return list(self._transport.pages(partial(people.find_mixed_people, self.name)))

    def mark_different(self, first: str, second: str, *, undo: bool = False) -> None:
        """Record that two people are not one: they are no duplicates, and cannot be merged."""
        self._transport.run(people.mark_different(self.name, first, second, undo))

    def merge_people(self, person_id: str, *, into: str) -> results.Person:
        """Give a person's faces, events and missing details to `into`, and delete them."""
        return self._transport.run(people.merge_people(self.name, person_id, into))

    def rename_person(self, person_id: str, new_id: str) -> results.Person:
        """Change a person's id. Their faces, details and events follow."""
        return self._transport.run(people.rename_person(self.name, person_id, new_id))

    def export_person(self, person_id: str) -> bytes:
        """Return a zip file of a person's details, pictures and events."""
        return self._transport.run(people.export_person(self.name, person_id))

    def wait_for_erasure(self, timeout: float = 600.0, *, revision: int | None = None) -> None:
        """Wait until all that was deleted so far, or by that `revision`, is gone for good."""
        erasure = _waiting.Erasure(timeout, revision)
        while erasure.pending(self.info()):
            time.sleep(_waiting.POLL_SECONDS)

    def faces(self, person_id: str) -> Iterator[results.Face]:
        """Iterate over a person's faces, oldest first."""
        return self._transport.pages(partial(galleries.list_faces, self.name, person_id))

    def face_image(self, face_id: int) -> bytes:
        """Return a face's stored crop as a PNG."""
        return self._transport.run(galleries.face_image(self.name, face_id))

    def face_images(self, face_ids: Iterable[int]) -> dict[int, bytes]:
        """Return up to 100 crops by their ids, as one event. One that is gone is left out."""
        return self._transport.run(galleries.face_images(self.name, face_ids))

    def delete_face(self, face_id: int) -> None:
        """Delete one face."""
        self._transport.run(galleries.delete_face(self.name, face_id))

    def delete_adopted_faces(self, person_id: str | None = None) -> int:
        """Delete the faces that `identify` adopted, of one person or of all, and count them."""
        return self._transport.run(galleries.delete_adopted_faces(self.name, person_id))

    def model_pictures(
        self, *, count: int = 16, picture: Picture | None = None
    ) -> results.ModelPictures:
        """Draw the mean face, `count` basis images, and `picture` as the basis redraws it."""
        return self._transport.run(galleries.model_pictures(self.name, count, picture))
