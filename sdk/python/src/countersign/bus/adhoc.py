"""Ad-hoc messages from peer to peer, on `{subject_id}__{verification_id}`. No server takes part.

Anyone on the bus can read or imitate these subjects, so a gate acts on REST or `countersign.out`.
"""

import asyncio
import contextlib
import uuid
from typing import Any

from nats.aio.msg import Msg
from typing_extensions import Self

from countersign import exact_json
from countersign.background import LoopThread
from countersign.bus.broker import DEFAULT_PREFIX, FAULTS, BusEvent, connect, token
from countersign.bus.kept import Kept
from countersign.errors import Unreachable, WaitTimeout
from countersign.timing import Deadline

_REQUEST = "start_verification"
_RESPONSE = "verification_response"
_MESSAGE_ID = "Nats-Msg-Id"
# `a_` with `_b` and `a` with `__b` share a subject. This header tells them apart.
_ADDRESSEE = "Countersign-To"
_FLUSH_SECONDS = 10


class _Peer:
    def __init__(self, nats_url: str, *, prefix: str = DEFAULT_PREFIX, **options: Any) -> None:
        """`options` go to nats-py's `connect`: `user_credentials`, `token`, `tls` and so on."""
        self._prefix = prefix
        self._thread = LoopThread("countersign-nats")
        try:
            self._client = self._thread.run(connect(nats_url, reconnected_cb=self._reconnected, **options))
        except BaseException:
            self._thread.close()
            raise
        self._kept = Kept(self._client, prefix)

    def close(self) -> None:
        """Send what is left, and disconnect."""
        if self._thread.closed:
            return
        try:
            self._thread.run(self._disconnect())
        finally:
            self._thread.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def _disconnect(self) -> None:
        # Each push has flushed or raised, so a failure here loses nothing that was reported as sent.
        with contextlib.suppress(*FAULTS):
            await self._client.close()

    async def _reconnected(self) -> None:
        pass

    async def _flush(self) -> None:
        """Make sure that the broker has all that was published."""
        with contextlib.suppress(*FAULTS):
            # nats-py's first ping can overtake a message, and while disconnected it sends none.
            await self._client.flush(_FLUSH_SECONDS)
            await self._client.flush(_FLUSH_SECONDS)
            if self._client.is_connected:
                return
        raise Unreachable("the NATS broker does not answer, so the message may not have arrived; try again")

    async def _send(self, channel: str, event: BusEvent, headers: dict[str, str]) -> None:
        payload = exact_json.encode(event)
        headers = {_MESSAGE_ID: uuid.uuid4().hex, **headers}
        # The broker counts the headers too, and drops a connection that goes over.
        most = self._client.max_payload - sum(len(name + value) + 16 for name, value in headers.items())
        if len(payload) > most:
            raise ValueError(f"the message has {len(payload)} bytes and the broker takes {most}; send less")
        # The copy goes first: a receiver subscribes and then looks for copies, so it finds one or the other.
        await self._kept.keep(channel, payload, headers)
        await self._client.publish(channel, payload, headers=headers)
        await self._flush()


class AdhocVerification(_Peer):
    """Sends an event to a peer."""

    def push(self, subject: str, event_type: str, sender_subject_id: str, event_data: Any) -> None:
        """Returns once the broker has it. `subject` is `{subject_id}__{verification_id}`, not yet encoded."""
        event = BusEvent(event_type=event_type, sender_subject_id=sender_subject_id, event_data=event_data)
        self._thread.run(self._send(token(subject), event, {}))


class AdhocVerificationResponsePusher(_Peer):
    """Answers a peer."""

    def push(
        self,
        subject_id: str,
        verification_id: str,
        response_data: Any,
        *,
        sender_subject_id: str | None = None,
    ) -> None:
        """Send `subject_id` a `verification_response` event. Returns once the broker has it."""
        event = BusEvent(event_type=_RESPONSE, sender_subject_id=sender_subject_id, event_data=response_data)
        channel = f"{token(subject_id)}__{token(verification_id)}"
        self._thread.run(self._send(channel, event, {_ADDRESSEE: token(subject_id)}))


class _Mailbox:
    """The events for one subject and verification that `receive` has not returned yet."""

    def __init__(self, subject_id: str, verification_id: str) -> None:
        self.addressee = token(subject_id)
        self.channel = f"{self.addressee}__{token(verification_id)}"
        self.changed = asyncio.Event()
        self._verification_id = verification_id
        self._seen: set[str] = set()
        self._events: list[BusEvent] = []

    async def deliver(self, message: Msg) -> None:
        if event := self._event_in(message):
            self._add(message, event)

    def catch_up(self, copies: list[Msg], verdicts: list[Msg]) -> None:
        """Take only the latest copy of each type: an earlier one answered an earlier request."""
        found = [(message, event) for message in copies if (event := self._event_in(message))]
        for message in verdicts:
            event = self._event_in(message) if self._verification_id.encode() in message.data else None
            if event and _verdict_id(event) == self._verification_id:
                found.append((message, event))
        for message, event in {event["event_type"]: (message, event) for message, event in found}.values():
            self._add(message, event)

    def take(self, event_type: str | None) -> BusEvent | None:
        for index, event in enumerate(self._events):
            if event["event_type"] == event_type or (event_type is None and event["event_type"] != _REQUEST):
                return self._events.pop(index)
        return None

    def _event_in(self, message: Msg) -> BusEvent | None:
        is_ours = (message.headers or {}).get(_ADDRESSEE, self.addressee) == self.addressee
        return _read(message.data) if is_ours else None

    def _add(self, message: Msg, event: BusEvent) -> None:
        # The service sends its one verdict on two subjects.
        identity = _verdict_id(event) or (message.headers or {}).get(_MESSAGE_ID) or uuid.uuid4().hex
        if identity not in self._seen:
            self._seen.add(identity)
            self._events.append(event)
            self.changed.set()


def _verdict_id(event: BusEvent) -> str | None:
    data = event["event_data"]
    if event["event_type"] == "verdict" and isinstance(data, dict) and "verification_id" in data:
        return str(data["verification_id"])
    return None


def _read(payload: bytes) -> BusEvent | None:
    """A bare object, as other clients send, is a response. What is no JSON object is passed over."""
    try:
        body = exact_json.decode(payload)
    except (ValueError, RecursionError):
        return None
    if not isinstance(body, dict):
        return None
    if not isinstance(body.get("event_type"), str):
        return BusEvent(event_type=_RESPONSE, sender_subject_id=None, event_data=body)
    sender, data = body.get("sender_subject_id"), body.get("event_data")
    return BusEvent(event_type=body["event_type"], sender_subject_id=sender, event_data=data)


class AdhocVerificationReceiver(_Peer):
    """Receives peers' events, and the service's verdicts. It listens to each pair of names until closed."""

    def __init__(self, nats_url: str, *, prefix: str = DEFAULT_PREFIX, **options: Any) -> None:
        self._mailboxes: dict[tuple[str, str], _Mailbox] = {}
        self._lookups: set[asyncio.Task[None]] = set()
        super().__init__(nats_url, prefix=prefix, **options)

    def receive(
        self,
        subject_id: str,
        verification_id: str,
        timeout: float | None = 300.0,
        event_type: str | None = None,
    ) -> BusEvent:
        """The next event of `event_type`, by default any but `start_verification`, or `WaitTimeout`."""
        event = self._thread.run(self._receive(subject_id, verification_id, Deadline(timeout), event_type))
        if event is None:
            raise WaitTimeout(
                f"no {event_type or 'response'} came for {subject_id!r} and {verification_id!r} "
                f"in {timeout} s; without JetStream, a receiver has to start before the message is sent"
            )
        return event

    async def _receive(
        self, subject_id: str, verification_id: str, deadline: Deadline, event_type: str | None
    ) -> BusEvent | None:
        mailbox = self._mailboxes.get((subject_id, verification_id))
        if mailbox is None:
            mailbox = self._mailboxes[subject_id, verification_id] = _Mailbox(subject_id, verification_id)
            await self._client.subscribe(mailbox.channel, cb=mailbox.deliver)
            self._look_back(mailbox)
        while (event := mailbox.take(event_type)) is None and not deadline.passed:
            mailbox.changed.clear()
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(mailbox.changed.wait(), deadline.cap(60))
        return event

    async def _reconnected(self) -> None:
        for mailbox in self._mailboxes.values():
            self._look_back(mailbox)

    def _look_back(self, mailbox: _Mailbox) -> None:
        """Look for what came before we listened, without holding up what comes now."""

        async def look() -> None:
            copies, verdicts = await asyncio.gather(
                self._kept.recent(self._kept.subject_of(mailbox.channel)),
                self._kept.recent(f"{self._prefix}.out.{mailbox.addressee}.verdict"),
            )
            mailbox.catch_up(copies, verdicts)

        lookup = asyncio.create_task(look())
        self._lookups.add(lookup)
        lookup.add_done_callback(self._lookups.discard)
