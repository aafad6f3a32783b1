"""Short-lived copies of ad-hoc messages, for a receiver that starts late. They need JetStream.

The messages' own subjects have one token, and a stream on `*` would take in strangers' traffic too.
So a copy goes to a subject of its own.
"""

import asyncio
import contextlib
import logging
from datetime import datetime, timedelta, timezone

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js.api import AckPolicy, ConsumerConfig, DeliverPolicy

from countersign.bus.broker import FAULTS, token
from countersign.timing import Deadline

log = logging.getLogger("countersign")

KEPT_SECONDS = 600
_STREAM_BYTES = 64 * 1024 * 1024
_PATIENCE_SECONDS = 5


class Kept:
    def __init__(self, client: Client, prefix: str) -> None:
        self._client = client
        self._jetstream = client.jetstream(timeout=_PATIENCE_SECONDS)
        self._prefix = prefix
        self._has_stream = False
        self._refused_until = Deadline(0)

    def subject_of(self, channel: str) -> str:
        return f"{self._prefix}.adhoc.{channel}"

    async def keep(self, channel: str, payload: bytes, headers: dict[str, str]) -> None:
        """Store a copy, if the broker lets us."""
        if not self._refused_until.passed:
            return
        try:
            if not self._has_stream:
                await self._add_stream()
            await self._jetstream.publish(self.subject_of(channel), payload, headers=headers)
            self._has_stream = True
        except FAULTS as error:
            log.info("JetStream keeps no copy (%r), so only those who listen now get the message", error)
            self._has_stream = False
            # A broker says nothing to a request that it does not permit. Do not wait that out each time.
            if isinstance(error, asyncio.TimeoutError):
                self._refused_until = Deadline(60)

    async def _add_stream(self) -> None:
        # The operator may have made it, with other limits or to keep agents from making streams.
        with contextlib.suppress(*FAULTS):
            await self._jetstream.add_stream(
                name=f"{token(self._prefix).replace('%', '_')}_adhoc",
                subjects=[self.subject_of("*")],
                max_age=KEPT_SECONDS,
                max_bytes=_STREAM_BYTES,
                max_msgs_per_subject=64,
            )

    async def recent(self, subject: str) -> list[Msg]:
        """What a stream has of late on `subject`, oldest first; nothing if none is ours to read."""
        messages: list[Msg] = []
        since = datetime.now(timezone.utc) - timedelta(seconds=KEPT_SECONDS)
        with contextlib.suppress(*FAULTS):
            stream = await self._jetstream.find_stream_name_by_subject(subject)
            inbox = await self._client.subscribe(self._client.new_inbox())
            try:
                config = ConsumerConfig(
                    deliver_subject=inbox.subject,
                    filter_subject=subject,
                    deliver_policy=DeliverPolicy.BY_START_TIME,
                    opt_start_time=since,
                    ack_policy=AckPolicy.NONE,
                    inactive_threshold=_PATIENCE_SECONDS,
                )
                consumer = await self._jetstream.add_consumer(stream, config)
                more = bool(consumer.num_pending or (consumer.delivered and consumer.delivered.consumer_seq))
                while more:
                    messages.append(await inbox.next_msg(_PATIENCE_SECONDS))
                    more = messages[-1].metadata.num_pending > 0
            finally:
                await inbox.unsubscribe()
        return messages
