"""`Gallery` on asyncio."""

import asyncio
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    AsyncIterator,
    Callable,
    Iterable,
    Mapping,
)
from datetime import date
from functools import partial
from typing import Unpack

from eigengate.client import _waiting, results
from eigengate.client._pictures import Picture, VideoFrame, each
from eigengate.client._requests import enrollment, galleries, invitations, people, streams
from eigengate.client.aio._transport import AsyncTransport, off_loop


class AsyncGallery:
    """`Gallery` for asyncio, with the same methods. Pictures are read on a thread."""

    def __init__(self, transport: AsyncTransport, name: str) -> None:
        self._transport = transport
        self.name = name

    def __repr__(self) -> str:
        return f"AsyncGallery({self.name!r})"

    async def info(self) -> results.GalleryInfo:
        """See `Gallery.info`."""
        return await self._transport.run(galleries.get_gallery(self.name))

    async def enroll(
        self,
        person_id: str,
        pictures: Picture | Iterable[Picture],
        *,
        pick: results.Pick | str | int | None = None,
        force: bool = False,
        liveness: bool = False,
    ) -> results.Enrollment:
        """See `Gallery.enroll`."""
        refused: list[results.Rejection] = []
        parts = [
            await self._transport.run(
                galleries.enroll(self.name, person_id, batch, pick, force, liveness)
            )
            async for batch in off_loop(enrollment.batches(pictures, refused))
        ]
        # With nothing to send, asking still reveals an unknown gallery or a wrong key.
        revision = parts[-1].revision if parts else (await self.info()).revision
        return enrollment.join(parts, refused, revision)

    def enroll_many(
        self,
        people: Mapping[str, streams.Pictures]
        | Iterable[streams.Entry]
        | AsyncIterable[streams.Entry],
        *,
        pick: results.Pick | str | int | None = None,
        force: bool = False,
    ) -> AsyncGenerator[results.PersonResult, None]:
        """See `Gallery.enroll_many`."""
        return self._transport.exchange(
            streams.Enrolling(self.name, pick, force), streams.entries(people)
        )

    async def train(
        self,
        *,
        on_progress: Callable[[results.Progress], object] | None = None,
        version: str = "",
        **settings: Unpack[results.SettingsOptions],
    ) -> results.Model:
        """See `Gallery.train`."""
        fit = _waiting.Fit(on_progress)
        await self._transport.follow(
            galleries.train(self.name, galleries.settings(**settings), version), fit.on_event
        )
        return fit.model()

    async def identify(
        self,
        picture: Picture,
        *,
        top: int = 3,
        false_accept_rate: float | None = None,
        also: Iterable[str] = (),
    ) -> results.Identification:
        """See `Gallery.identify`."""
        return await self._transport.load(
            partial(galleries.identify, self.name, picture, top, false_accept_rate, also)
        )

    def identify_stream(
        self,
        frames: Iterable[Picture] | AsyncIterable[Picture],
        *,
        top: int = 3,
        false_accept_rate: float | None = None,
    ) -> AsyncGenerator[results.FrameResult, None]:
        """See `Gallery.identify_stream`."""
        source = frames if isinstance(frames, AsyncIterable) else each(frames)
        return self._transport.exchange(
            streams.Identifying(self.name, top, false_accept_rate), source
        )

    def track(
        self, frames: Iterable[VideoFrame] | AsyncIterable[VideoFrame]
    ) -> AsyncGenerator[results.Tracking, None]:
        """See `Gallery.track`."""
        return self._transport.exchange(streams.Following(gallery=self.name), frames)

    async def verify(
        self,
        person_id: str,
        picture: Picture,
        *,
        liveness: bool = False,
        false_accept_rate: float | None = None,
    ) -> results.Verification:
        """See `Gallery.verify`."""
        return await self._transport.load(
            partial(galleries.verify, self.name, person_id, picture, liveness, false_accept_rate)
        )

    def people(self, *, search: str = "") -> AsyncIterator[results.Person]:
        """See `Gallery.people`."""
        return self._transport.pages(partial(people.list_people, self.name, search))

    async def person(self, person_id: str) -> results.Person:
        """See `Gallery.person`."""
        return await self._transport.run(people.get_person(self.name, person_id))

    async def create_person(self, person_id: str) -> results.Person:
        """See `Gallery.create_person`."""
        return await self._transport.run(people.create_person(self.name, person_id))

    async def update_person(
        self, person_id: str, *, version: str = "", **details: Unpack[results.PersonOptions]
    ) -> results.Person:
        """See `Gallery.update_person`."""
        return await self._transport.run(
            people.update_person(self.name, person_id, details, version)
        )

    async def add_card(self, person_id: str, card: str) -> results.Person:
        """See `Gallery.add_card`."""
        return await self._transport.run(people.add_card(self.name, person_id, card))

    async def block_card(self, card: str) -> results.Person | None:
        """See `Gallery.block_card`."""
        return await self._transport.run(people.block_card(self.name, card))

    async def unblock_card(self, card: str) -> results.Person | None:
        """See `Gallery.unblock_card`."""
        return await self._transport.run(people.unblock_card(self.name, card))

    async def withdraw_consent(self, person_id: str) -> results.Person:
        """See `Gallery.withdraw_consent`."""
        return await self._transport.run(people.withdraw_consent(self.name, person_id))

    async def invite(
        self, person_id: str, *, consent_text: str | None = None, until: date | None = None
    ) -> results.NewInvitation:
        """Make a link at which a person gives their consent and takes their own pictures.

        With no `consent_text`, it shows that of the gallery's latest invitation.
        """
        return await self._transport.run(
            invitations.create(self.name, person_id, consent_text, until)
        )

    def invitations(
        self, *, person_id: str | None = None, state: results.InvitationState | str | None = None
    ) -> AsyncIterator[results.Invitation]:
        """Iterate over the invitations, newest first."""
        return self._transport.pages(partial(invitations.page, self.name, person_id, state))

    async def invitation_images(self, invitation_id: int) -> list[bytes]:
        """Return the faces that await approval, as PNGs."""
        return await self._transport.run(invitations.images(self.name, invitation_id))

    async def approve_invitation(
        self, invitation_id: int, *, force: bool = False
    ) -> results.Enrollment:
        """Enrol all of its pictures and record the consent, or do neither if one is rejected."""
        return await self._transport.run(invitations.approve(self.name, invitation_id, force))

    async def cancel_invitation(self, invitation_id: int) -> None:
        """End a link, and erase any pictures that came by it."""
        await self._transport.run(invitations.cancel(self.name, invitation_id))

    async def import_people(
        self,
        rows: Iterable[Mapping[str, object]],
        *,
        dry_run: bool = False,
        expire_missing: bool = False,
        confirm_leavers: int = 0,
        restore: bool = False,
    ) -> results.Import:
        """See `Gallery.import_people`."""
        options = dry_run, expire_missing, confirm_leavers, restore
        return await self._transport.load(partial(people.import_people, self.name, rows, *options))

    async def delete_person(self, person_id: str, *, reference: str = "") -> int:
        """See `Gallery.delete_person`."""
        return await self._transport.run(people.delete_person(self.name, person_id, reference))

    async def duplicates(self) -> list[results.Duplicate]:
        """See `Gallery.duplicates`."""
        pages = self._transport.pages(partial(people.find_duplicates, self.name))
        return sorted([pair async for pair in pages], key=lambda pair: -pair.score)

    async def mixed_people(self) -> list[results.MixedPerson]:
        """See `Gallery.mixed_people`."""
        pages = self._transport.pages(partial(people.find_mixed_people, self.name))
        return [person async for person in pages]

    async def mark_different(self, first: str, second: str, *, undo: bool = False) -> None:
        """See `Gallery.mark_different`."""
        await self._transport.run(people.mark_different(self.name, first, second, undo))

    async def merge_people(self, person_id: str, *, into: str) -> results.Person:
        """See `Gallery.merge_people`."""
        return await self._transport.run(people.merge_people(self.name, person_id, into))

    async def rename_person(self, person_id: str, new_id: str) -> results.Person:
        """See `Gallery.rename_person`."""
        return await self._transport.run(people.rename_person(self.name, person_id, new_id))

    async def export_person(self, person_id: str) -> bytes:
        """See `Gallery.export_person`."""
        return await self._transport.run(people.export_person(self.name, person_id))

    async def wait_for_erasure(
        self, timeout: float = 600.0, *, revision: int | None = None
    ) -> None:
        """See `Gallery.wait_for_erasure`."""
        erasure = _waiting.Erasure(timeout, revision)
        while erasure.pending(await self.info()):
            await asyncio.sleep(_waiting.POLL_SECONDS)

    def faces(self, person_id: str) -> AsyncIterator[results.Face]:
        """See `Gallery.faces`."""
        return self._transport.pages(partial(galleries.list_faces, self.name, person_id))

    async def face_image(self, face_id: int) -> bytes:
        """See `Gallery.face_image`."""
        return await self._transport.run(galleries.face_image(self.name, face_id))

    async def face_images(self, face_ids: Iterable[int]) -> dict[int, bytes]:
        """Return up to 100 crops by their ids, as one event. One that is gone is left out."""
        return await self._transport.run(galleries.face_images(self.name, face_ids))

    async def delete_face(self, face_id: int) -> None:
        """See `Gallery.delete_face`."""
        await self._transport.run(galleries.delete_face(self.name, face_id))

    async def delete_adopted_faces(self, person_id: str | None = None) -> int:
        """See `Gallery.delete_adopted_faces`."""
        return await self._transport.run(galleries.delete_adopted_faces(self.name, person_id))

    async def model_pictures(
        self, *, count: int = 16, picture: Picture | None = None
    ) -> results.ModelPictures:
        """See `Gallery.model_pictures`."""
        return await self._transport.load(
            partial(galleries.model_pictures, self.name, count, picture)
        )
