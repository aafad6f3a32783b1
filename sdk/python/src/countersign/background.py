"""Running asyncio work in the background, and ending it."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


class LoopThread:
    """An event loop on its own thread, so that blocking calls work in a script and in another loop alike."""

    def __init__(self, name: str) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name=name, daemon=True)
        self._thread.start()

    @property
    def closed(self) -> bool:
        return self._loop.is_closed()

    def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Block until `coroutine` ends. An interrupt here cancels it."""
        if self.closed:
            coroutine.close()
            raise RuntimeError("this has been closed; make a new one")
        future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    def close(self) -> None:
        """Cancel what still runs, and end the thread."""
        self.run(_cancel_others())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


async def cancel(*tasks: asyncio.Task[Any]) -> None:
    """Cancel until they end: before Python 3.12, `wait_for` loses a cancellation that meets a result."""
    while running := [task for task in tasks if not task.done()]:
        for task in running:
            task.cancel()
        await asyncio.wait(running, timeout=0.5)


async def _cancel_others() -> None:
    await cancel(*(task for task in asyncio.all_tasks() if task is not asyncio.current_task()))
