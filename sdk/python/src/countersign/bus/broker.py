"""Connecting to a broker, and the names and events that go over it."""

import asyncio
import logging
import re
from typing import Any
from urllib.parse import urlsplit

from nats.aio.client import Client
from nats.errors import Error as NatsError
from typing_extensions import TypedDict

from countersign.errors import Unreachable

log = logging.getLogger("countersign")

DEFAULT_PREFIX = "countersign"
FAULTS = (NatsError, OSError, asyncio.TimeoutError)


class BusEvent(TypedDict):
    event_type: str
    sender_subject_id: str | None
    event_data: Any


def token(name: str) -> str:
    """`name` as one token of a subject, so that no dot, space or wildcard in it reaches another."""
    if not isinstance(name, str) or not name:
        raise ValueError(f"{name!r} cannot be part of a NATS subject; give a string that is not empty")
    return re.sub(rb"[^A-Za-z0-9_-]", lambda byte: b"%%%02X" % byte[0][0], name.encode()).decode()


async def connect(url: str, **options: Any) -> Client:
    """Connect, or say at once why not. A connection that drops later is made again and again."""
    first_fault: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()
    client = Client()

    async def report(error: Exception) -> None:
        if connecting.done():
            log.warning("NATS: %r", error)
        elif not first_fault.done():
            first_fault.set_result(error)

    settings = {"max_reconnect_attempts": -1, "reconnect_time_wait": 1, "error_cb": report, **options}
    connecting = asyncio.ensure_future(client.connect(url, **settings))
    try:
        either: list[asyncio.Future[Any]] = [connecting, first_fault]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        fault = connecting.exception() if connecting.done() else first_fault.result()
    finally:
        connecting.cancel()
    if fault is None:
        return client
    if isinstance(fault, ImportError):
        raise ImportError("NATS credentials need: pip install 'countersign-sdk[nats]'") from fault
    if not isinstance(fault, FAULTS):
        raise fault
    place = urlsplit(url).netloc.rpartition("@")[2] or "the broker"
    raise Unreachable(
        f"cannot connect to NATS at {place} ({fault!r}); check the URL and the credentials"
    ) from fault
