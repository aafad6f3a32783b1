"""A verifier's line to the service, and the one over REST."""

import asyncio
import logging
import math
from collections.abc import Mapping
from typing import Any, Protocol

from countersign.client import AsyncVerificationClient
from countersign.routes.agents import Profile
from countersign.routes.social import SocialTask
from countersign.timing import HOLD_SECONDS, Deadline, backoff
from countersign.verifier.check import Report
from countersign.wire import Document, InboxItem

log = logging.getLogger("countersign")

_SET_ASIDE_SECONDS = 30.0


class Line(Protocol):
    """Where items come from and answers go. A refusal is an `ApiError`, and an outage is `transient`."""

    subject_id: str
    price: int | None

    async def open(self) -> None: ...
    async def close(self) -> None: ...

    async def next_item(self) -> InboxItem:
        """Wait for something to do. It is not given out again until it is `done`."""

    async def done(self, item: InboxItem, *, for_good: bool) -> None:
        """Unless `for_good`, an item that still awaits us comes again after a while."""

    async def document(self, item: InboxItem) -> Document: ...
    async def social_task(self, item: InboxItem) -> SocialTask: ...
    async def claim(self, verification_id: str) -> None: ...
    async def bid(self, verification_id: str, price: int) -> None: ...
    async def decline(self, verification_id: str) -> None: ...
    async def submit(self, verification_id: str, stage: int, report: Report) -> None: ...
    async def vote(self, social_task_id: str, ballot: Mapping[str, Any]) -> None: ...


def matter_of(item: InboxItem) -> str:
    """What an item is about. A job keeps this when it becomes a seat."""
    return item.get("social_task_id") or item["verification_id"]


class RestLine:
    def __init__(
        self, client: AsyncVerificationClient, subject_id: str | None, profile: Profile, idle_seconds: float
    ) -> None:
        self.subject_id = subject_id or ""
        self.price: int | None = None
        self._client = client
        self._profile = profile
        self._idle_seconds = idle_seconds
        self._waiting: list[InboxItem] = []
        self._in_hand: set[str] = set()
        self._set_aside: dict[str, Deadline] = {}
        self._finished = asyncio.Event()

    async def open(self) -> None:
        """Register. Only the operator's key can make the agent a verifier."""
        caller = (await self._client.info())["caller"]
        change: dict[str, Any] = {**self._profile}
        if caller["role"] == "operator":
            change["role"] = "verifier"
            if not self.subject_id:
                raise ValueError("subject_id: name the verifier, or give it a key of its own")
        self.subject_id = self.subject_id or caller["subject_id"]
        agent = await self._client.put_agent(self.subject_id, **change)
        self.price = agent["price_per_job"]
        if agent["role"] != "verifier":
            log.warning(
                "%r gets only seats that name it; the operator can make it a verifier", self.subject_id
            )

    async def close(self) -> None:
        await self._client.close()

    async def next_item(self) -> InboxItem:
        """Holds one poll open, and if that brings nothing, asks at growing intervals.

        On Lambda a held poll is billed for as long as it is held, and a quick one costs next to nothing.
        """
        pauses = backoff(0.1, self._idle_seconds or 1)
        hold = HOLD_SECONDS
        while not self._waiting:
            self._finished.clear()
            inbox = await self._read_inbox(hold)
            if not inbox and self._idle_seconds:
                hold = 0
            # The server holds no poll on an inbox with anything in it, even what we have in hand.
            if not self._waiting and (inbox or not hold):
                await self._rest(next(pauses))
        item = self._waiting.pop(0)
        self._in_hand.add(matter_of(item))
        return item

    async def done(self, item: InboxItem, *, for_good: bool) -> None:
        self._in_hand.discard(matter_of(item))
        # A stage's fallback can seat us again with an item that looks the same.
        settled = 1.0 if item["kind"] in ("seat", "job") else math.inf
        self._set_aside[repr(item)] = Deadline(settled if for_good else _SET_ASIDE_SECONDS)
        self._finished.set()

    async def document(self, item: InboxItem) -> Document:
        # With the operator's key, a plain read has the others' answers and not this stage's criteria.
        return await self._client.get_verification(item["verification_id"], seen_by=self.subject_id)

    async def social_task(self, item: InboxItem) -> SocialTask:
        return await self._client.get_social_task(item["social_task_id"])

    async def claim(self, verification_id: str) -> None:
        await self._client.claim(verification_id, self.subject_id)

    async def bid(self, verification_id: str, price: int) -> None:
        await self._client.bid(verification_id, price, self.subject_id)

    async def decline(self, verification_id: str) -> None:
        await self._client.decline(verification_id, self.subject_id)

    async def submit(self, verification_id: str, stage: int, report: Report) -> None:
        await self._client.submit_result(
            verification_id, self.subject_id, report.status, report.data, stage=stage
        )

    async def vote(self, social_task_id: str, ballot: Mapping[str, Any]) -> None:
        await self._client.create_vote(social_task_id, ballot, self.subject_id)

    async def _read_inbox(self, hold: float) -> list[InboxItem]:
        # What is finished while the reply travels is still listed in it.
        in_hand = set(self._in_hand)
        inbox = await self._client.get_inbox(self.subject_id, wait=hold)
        listed = {repr(item) for item in inbox}
        self._set_aside = {key: at for key, at in self._set_aside.items() if key in listed and not at.passed}
        fresh = [item for item in inbox if repr(item) not in self._set_aside]
        # A job just taken can be listed twice, as a seat first.
        by_matter = {matter_of(item): item for item in reversed(fresh) if matter_of(item) not in in_hand}
        self._waiting = list(reversed(by_matter.values()))
        return inbox

    async def _rest(self, seconds: float) -> None:
        """Pause, but not past the end of an item: its verification's next stage may ask us too."""
        finished = asyncio.ensure_future(self._finished.wait())
        try:
            await asyncio.wait([finished], timeout=seconds)
        finally:
            finished.cancel()
