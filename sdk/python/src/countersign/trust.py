"""Trust keys: find them in text, and score them as the server does."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

__all__ = ["DEFAULT_TRUST_BIAS", "TrustScore", "VGKey", "evaluate_trust", "find_keys", "parse_key"]

DEFAULT_TRUST_BIAS = 0.7

_CLASSES = ("Se", "Op", "An", "Ar", "Co", "Ad", "St", "Sc", "Sa", "So", "Br", "Fo")

_TASK_CLASSES: Mapping[str | None, tuple[str, ...]] = {
    "code": ("Ar", "Fo", "An"),
    "analysis": ("An", "Sa", "Sc"),
    "communication": ("Co", "Br", "Ad"),
    "security": ("Se", "St", "Sc"),
    "research": ("Sc", "Sa", "An"),
    "coordination": ("Co", "St", "So"),
    "creative": ("Fo", "Ad", "Sa"),
    "operations": ("Op", "St", "Se"),
    "strategy": ("So", "Ar", "Sa"),
    "execution": ("Op", "Fo", "Se"),
}

_KEY = re.compile(
    r"""
    VG:(?P<handle>[\w.-]{1,64})
    :V(?P<tier>[0-6])-(?P<primary>[A-Z]{4})
    (?:(?:-(?P<model>[A-Za-z0-9.]{1,32}))?-(?P<date>\d{6}))?
    [.·](?P<scores>(?:[A-Z][a-z]\d){12})
    (?![A-Za-z0-9])
    """,
    re.ASCII | re.VERBOSE,
)


@dataclass(frozen=True)
class VGKey:
    """A trust key. Keys are unsigned: one is worth as much as the place you got it from."""

    text: str
    handle: str
    """The name and its suffix, such as `CODER-01`."""
    tier: int
    primary: str
    scores: Mapping[str, int] = field(hash=False)
    """A digit for each of the twelve class codes. `Tr` is filed under `Br`."""
    model: str | None = None
    date: str | None = None
    """As written: YYMMDD."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class TrustScore:
    """A key's worth for one task type. Each number runs from 0 to 1."""

    composite: float
    """40% `tier_score` and 60% `relevance`: what the server calls the key score."""
    tier_score: float
    relevance: float
    task_type: str | None


def find_keys(text: str) -> Iterator[VGKey]:
    """Yield every well-formed key in `text`, in order."""
    for match in _KEY.finditer(text):
        written = match["scores"].replace("Tr", "Br")
        scores = {written[at : at + 2]: int(written[at + 2]) for at in range(0, len(written), 3)}
        if scores.keys() == set(_CLASSES):
            yield VGKey(
                text=match[0],
                handle=match["handle"],
                tier=int(match["tier"]),
                primary=match["primary"],
                scores=scores,
                model=match["model"],
                date=match["date"],
            )


def parse_key(text: str) -> VGKey | None:
    """Return the first well-formed key in `text`, or None."""
    return next(find_keys(text), None)


def evaluate_trust(key: VGKey, task_type: str | None = None) -> TrustScore:
    """Score `key` by the three classes of `task_type`, or by all twelve if the type is not a known one."""
    digits = [key.scores[code] for code in _TASK_CLASSES.get(task_type, _CLASSES)]
    return TrustScore(
        # 0.4 * tier / 6 + 0.6 * mean / 9 as one division, so that equal scores are equal floats.
        composite=(key.tier * len(digits) + sum(digits)) / (15 * len(digits)),
        tier_score=key.tier / 6,
        relevance=sum(digits) / (9 * len(digits)),
        task_type=task_type,
    )
