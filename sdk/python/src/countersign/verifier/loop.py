"""The verifier's life: starting, taking no more than it can do, and stopping."""

import asyncio
import contextlib
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError

from typing_extensions import Self, Unpack

from countersign.client import AsyncVerificationClient
from countersign.errors import CountersignError
from countersign.routes.agents import Profile
from countersign.verifier.check import Check
from countersign.verifier.duties import Choose, Duties
from countersign.verifier.line import Line, RestLine, matter_of
from countersign.wire import InboxItem

log = logging.getLogger("countersign")


class Verifier:
    """Answers whatever awaits an agent by calling `check(input, work, criteria)`.

    `run()` blocks, `await serve()` is for asyncio, and `with Verifier(...)` works in the background.
    """

    def __init__(
        self,
        check: Check,
        url: str | None = None,
        key: str | None = None,
        *,
        subject_id: str | None = None,
        choose: Choose | None = None,
        concurrency: int = 1,
        idle_seconds: float = 10.0,
        **profile: Unpack[Profile],
    ) -> None:
        """`choose` votes in elections and other social tasks that are not about work; without it, we abstain.

        `idle_seconds` is the longest pause between looks at an idle inbox. With 0, a poll is always held.
        """
        if not callable(check):
            raise TypeError("check: comes first, and is a function of (input, work, criteria)")
        if concurrency < 1 or not idle_seconds >= 0:
            raise ValueError("concurrency must be 1 or more, and idle_seconds 0 or more")
        self._check = check
        self._choose = choose
        self._concurrency = concurrency
        self._new_line: Callable[[], Line] = lambda: RestLine(
            AsyncVerificationClient(url, key), subject_id, profile, idle_seconds
        )
        self._ready = threading.Event()
        self._stop: Future[None] = Future()
        self._ended: Future[None] = Future()

    def run(self) -> None:
        """Work until `stop()` or Ctrl-C. Raises if the service is not there at first, or refuses the key."""
        with contextlib.suppress(KeyboardInterrupt), self:
            self._ended.exception()

    def stop(self) -> None:
        """Take nothing more, and end once what is in hand is answered. Any thread may call this."""
        with contextlib.suppress(InvalidStateError):
            self._stop.set_result(None)

    def __enter__(self) -> Self:
        """Start in the background, and return once the agent is registered."""
        if self._ready.is_set():
            raise RuntimeError("a Verifier runs once; make a new one")
        threading.Thread(target=self._serve_here, name="countersign-verifier", daemon=True).start()
        self._ready.wait()
        if self._ended.done():
            self._ended.result()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        self._ended.result()

    async def serve(self) -> None:
        """Work until `stop()`. Cancelling it drops what is in hand, which the next start takes up."""
        line = self._new_line()
        duties = Duties(line, self._check, self._choose)
        in_hand: set[asyncio.Task[None]] = set()
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(line.close)
            await line.open()
            self._ready.set()
            intake = asyncio.create_task(self._take_items(line, duties, in_hand))
            stack.push_async_callback(lambda: _cancel(intake, *in_hand))
            stopped = asyncio.wrap_future(self._stop)
            stack.callback(stopped.cancel)
            await asyncio.wait([intake, stopped], return_when=asyncio.FIRST_COMPLETED)
            if intake.done():
                intake.result()
            duties.is_stopping = True
            await _cancel(intake)
            await asyncio.gather(*in_hand)

    def _serve_here(self) -> None:
        try:
            asyncio.run(self.serve())
            self._ended.set_result(None)
        except BaseException as error:
            if self._ready.is_set():
                log.error("the verifier has stopped: %s", error)
            self._ended.set_exception(error)
        self._ready.set()

    async def _take_items(self, line: Line, duties: Duties, in_hand: set[asyncio.Task[None]]) -> None:
        while True:
            # Room comes first, so that no job is claimed only to wait while others are free to do it.
            while len(in_hand) >= self._concurrency:
                await asyncio.wait(in_hand, return_when=asyncio.FIRST_COMPLETED)
            task = asyncio.create_task(_handle(line, duties, await duties.persist(line.next_item)))
            in_hand.add(task)
            task.add_done_callback(in_hand.discard)


async def _handle(line: Line, duties: Duties, item: InboxItem) -> None:
    """One item's trouble ends only that item."""
    for_good = False
    try:
        await duties.perform(item)
        for_good = True
    except CountersignError as error:
        # Being too late for a job is an everyday event.
        level = logging.INFO if item["kind"] == "job" and error.code == "no_free_seat" else logging.WARNING
        log.log(level, "%s %s: %s", item["kind"], matter_of(item), error)
    except Exception:
        log.exception("%s %s failed", item["kind"], matter_of(item))
    await line.done(item, for_good=for_good)


async def _cancel(*tasks: asyncio.Task[None]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
