"""An agent's commands to the service over JetStream, and its events from there.

It needs only the broker permissions of one agent: its own subjects, consumer and inbox prefix.
"""

import asyncio
import contextlib
import hashlib
import logging
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from nats.aio.client import Client
from nats.aio.msg import Msg

from countersign import exact_json
from countersign.background import cancel
from countersign.bus.broker import DEFAULT_PREFIX, FAULTS, connect, token
from countersign.errors import ApiError, Unreachable

log = logging.getLogger("countersign")

# On AWS, a scheduled function takes the commands.
_REPLY_SECONDS = 60
_PULL_SECONDS = 3
_LONGEST_CONSUMER_NAME = 200


class Commands:
    _client: Client

    def __init__(
        self,
        url: str,
        subject_id: str,
        on_event: Callable[[str], None],
        *,
        prefix: str = DEFAULT_PREFIX,
        **options: Any,
    ) -> None:
        """`on_event` gets the type of each event that is no reply to a command."""
        self._url = url
        self._subject_id = subject_id
        self._token = token(subject_id)
        self._on_event = on_event
        self._prefix = prefix
        self._options = {"inbox_prefix": f"_INBOX_{self._token}", **options}
        self._reader: asyncio.Task[None] | None = None
        # By the command's sequence. A reply can come before the acknowledgement that gives that number.
        self._replies: defaultdict[str, asyncio.Queue[Msg]] = defaultdict(asyncio.Queue)
        self._under_way = 0

    async def open(self) -> None:
        self._client = await connect(self._url, **self._options)
        self._reader = asyncio.create_task(self._read_events())

    async def close(self) -> None:
        if self._reader:
            with contextlib.suppress(*FAULTS):
                await self._client.close()
            await cancel(self._reader)

    async def send(self, command: str, body: Mapping[str, Any]) -> Any:
        """The data of the command's result. A refusal is raised as its REST route's would be."""
        subject, payload = f"{self._prefix}.in.{self._token}.{command}", exact_json.encode(body)
        self._under_way += 1
        try:
            stored = await self._client.jetstream().publish(subject, payload)
            reply = await asyncio.wait_for(self._replies[str(stored.seq)].get(), _REPLY_SECONDS)
            del self._replies[str(stored.seq)]
        except FAULTS as error:
            raise Unreachable(
                f"no reply to {subject} ({error!r}); check that the server runs with --nats, and with "
                "--nats-commands if it has keys, and that no other process reads this agent's events"
            ) from error
        finally:
            self._under_way -= 1
            if not self._under_way:
                self._replies.clear()
        event = exact_json.decode(reply.data)
        data = event["event_data"]
        if event["event_type"] == "refusal":
            raise ApiError(data["status"], data["code"], data["detail"])
        return data

    async def _read_events(self) -> None:
        stream = f"{self._prefix.replace('.', '_')}_out".upper()
        consumer = self._token.replace("%", "~")
        if len(consumer) > _LONGEST_CONSUMER_NAME:
            consumer = hashlib.sha256(self._subject_id.encode()).hexdigest()
        events = await self._client.jetstream().pull_subscribe_bind(consumer, stream)
        while not self._client.is_closed:
            try:
                for message in await events.fetch(1, timeout=_PULL_SECONDS):
                    self._route(message)
                    await message.ack()
            except FAULTS as error:
                # Besides quiet spells and outages: the service makes the consumer at our first command.
                log.debug("no events for %s: %r", consumer, error)
                await asyncio.sleep(0.1)

    def _route(self, message: Msg) -> None:
        sequence = (message.headers or {}).get("Countersign-Sequence")
        if sequence is None:
            self._on_event(message.subject.rpartition(".")[2])
        elif self._under_way:
            self._replies[sequence].put_nowait(message)
