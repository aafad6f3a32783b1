"""The shapes of the server's replies, under their names in its OpenAPI document. Times are RFC 3339."""

from typing import Any, Literal, TypeAlias

from typing_extensions import NotRequired, TypedDict

Status: TypeAlias = Literal[
    "pending", "provisional", "disputed", "passed", "failed", "inconclusive", "expired", "cancelled"
]
Role: TypeAlias = Literal["worker", "verifier", "observer"]

FINAL_STATUSES = frozenset({"passed", "failed", "inconclusive", "expired", "cancelled"})


class Reason(TypedDict):
    subject_id: str
    reason: str


class Verdict(TypedDict):
    outcome: Status
    decided_at: str
    reasons: list[Reason]
    confidence: NotRequired[float]


class SeatResult(TypedDict):
    target_subject_id: str
    status: str
    stage: int
    fallback: NotRequired[int]
    deadline: str | None
    submission_time: str | None
    submitted_by: str | None
    answer: Literal["pass", "fail", "unclear", "could_not_check"] | None
    verification_result: dict[str, Any]
    verification_output: dict[str, Any]
    price: NotRequired[int]
    replaced: NotRequired[bool]
    late: NotRequired[bool]
    hidden: NotRequired[bool]


class Document(TypedDict):
    """A verification, as far as its reader may see it."""

    verification_id: str
    version: int
    status: Status
    verdict: Verdict | None
    subject_id: str
    task_id: str
    sub_task_id: str | None
    sub_task_data_ptr: str | None
    workflow_level: str | None
    verification_type: str | None
    task_type: str | None
    input: NotRequired[Any]
    work: NotRequired[Any]
    criteria: NotRequired[Any]
    work_digest: str | None
    metadata: dict[str, Any]
    plan: NotRequired[dict[str, Any]]
    policy: str | None
    policy_version: int | None
    stages: list[dict[str, Any]]
    single_subject_results: list[SeatResult]
    multi_agent_results: list[SeatResult]
    deadline: str | None
    created_at: str
    updated_at: str | None
    credits: NotRequired[dict[str, int]]
    reviews: NotRequired[list[dict[str, Any]]]
    ruling: NotRequired[dict[str, Any]]
    audit: NotRequired[dict[str, Any]]
    authenticated: bool
    partial: NotRequired[bool]


class Tombstone(TypedDict):
    """What a waiter gets when a verification is deleted."""

    verification_id: str
    version: int
    deleted: bool


class Event(TypedDict):
    version: int
    type: str
    actor: str
    at: str
    data: dict[str, Any]


class Agent(TypedDict):
    subject_id: str
    role: Role
    capabilities: Any
    task_types: list[str]
    price_per_job: int | None
    max_latency_seconds: float | None
    groups: list[str]
    trust_key: str | None
    family: str | None
    required_policy: str | None
    webhook: dict[str, str] | None
    judge: dict[str, Any] | None
    reputation: float
    track_record: dict[str, float]
    balance: int
    held: int
    stake: int
    locked_stake: int
    keys: list[dict[str, str]]
    created_at: str


# `from` is a keyword, so this cannot be a class.
LedgerEntry = TypedDict(
    "LedgerEntry",
    {
        "sequence": int,
        "at": str,
        "kind": str,
        "amount": int,
        "from": str,
        "to": str,
        "balance": int,
        "stake": int,
        "reason": NotRequired[str | None],
        "verification_id": NotRequired[str | None],
    },
)


class IssuedKey(TypedDict):
    key_id: str
    key: str


class InboxItem(TypedDict):
    kind: Literal["seat", "job", "auction", "vote", "dispute"]
    verification_id: NotRequired[str]
    social_task_id: NotRequired[str]
    deadline: str | None
    stage: NotRequired[int]
    fallback: NotRequired[int]
    task_id: NotRequired[str]
    task_type: NotRequired[str]


class Scored(TypedDict):
    subject_id: str
    score: float


class Selection(TypedDict):
    selection_id: str
    selected: str | None
    candidates: list[Scored]
    seated: list[str]
    ruled_out: dict[str, int]
    task_type: str | None
    trust_bias: float
    requested_by: str
    verification_id: str | None
    at: str


class Policy(TypedDict):
    name: str
    version: int
    plan: dict[str, Any]
    criteria: NotRequired[Any]
    task_type: str | None
    max_attempts: int | None
    attempts_per: NotRequired[Literal["task", "sub_task"]]
    author_sets: NotRequired[list[Literal["criteria", "task_type"]]]
    updated_at: str


class StoredRule(TypedDict):
    id: str
    expression: str


class ParkedEffect(TypedDict):
    effect_id: str
    kind: str
    destination: str | None
    failures: int
    last_error: str | None
    due: str


class CallerInfo(TypedDict):
    subject_id: str
    role: Role | Literal["operator"]
    authenticated: bool


class Info(TypedDict):
    version: str
    websocket_url: str
    limits: dict[str, int]
    caller: CallerInfo
