"""What the SDK raises. None of these says anything about the work: only a verdict does."""

import json
import re

__all__ = ["ApiError", "CountersignError", "Unreachable", "WaitTimeout"]


class CountersignError(Exception):
    """The base of the SDK's errors."""

    code: str
    """Stable, for programs."""
    transient = False
    """Whether the same call may succeed later."""


class ApiError(CountersignError):
    """The server refused a request, or could not carry it out."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(status, code, detail)
        self.status = status
        self.code = code
        self.detail = detail
        # A gateway answers 500 for a function that timed out or failed to start.
        self.transient = status in (408, 429, 502, 503, 504) or (status, code) == (500, "unexpected_reply")

    def __str__(self) -> str:
        return f"{self.detail} ({self.status} {self.code})"

    @classmethod
    def of_reply(cls, status: int, body: bytes) -> "ApiError":
        """Read a problem document, or whatever a proxy sent in its place."""
        try:
            problem = json.loads(body)
            return cls(status, str(problem["code"]), str(problem["detail"]))
        except (ValueError, LookupError, TypeError):
            excerpt = re.sub(r"\s+", " ", body[:200].decode(errors="replace"))
            detail = f"the reply is not Countersign's; check the URL and any proxy. It begins {excerpt!r}"
            return cls(status, "unexpected_reply", detail)


class Unreachable(CountersignError, ConnectionError):
    """No reply came, so a change may or may not have been made."""

    code = "unreachable"
    transient = True


class WaitTimeout(CountersignError, TimeoutError):
    """What was awaited did not come in time. It still may."""

    code = "wait_timeout"
