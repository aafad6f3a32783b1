"""Social tasks and votes. The specification reads them by attribute, so they are dataclasses."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from typing_extensions import TypedDict, Unpack

from countersign.drivers import listing, operation
from countersign.endpoint import Endpoint, Pages, Steps, once, path
from countersign.errors import WaitTimeout
from countersign.routes.verifications import Time
from countersign.timing import Deadline


class VotingResult(TypedDict):
    outcome: str
    """`decided`, `tie` or `no_winner`."""
    winners: list[str]
    tally: dict[str, float]


@dataclass(frozen=True)
class SocialTask:
    social_task_id: str
    version: int
    created_by_subject_id: str
    voting_type: str
    invited_subject_ids: list[str]
    choices: list[str] | None
    goal_data: Any
    status: str
    report: Any
    voting_pqt_dsl_id: str
    choice_evaluation_dsl: str
    deadline_time: str | float | None
    verification_id: str | None
    """The verification whose stage this is, if any."""
    voting_result: VotingResult | None
    warnings: list[str]
    created_at: str


@dataclass(frozen=True)
class Vote:
    vote_id: str
    social_task_id: str
    submitter_subject_id: str
    vote_data: dict[str, Any] | None
    """None while it is secret."""
    submitted_by: str
    submission_time: str


class SocialTerms(TypedDict, total=False):
    """A new task needs `voting_type` and `invited_subject_ids`."""

    created_by_subject_id: str | None
    voting_type: str
    invited_subject_ids: Sequence[str]
    choices: Sequence[str] | None
    goal_data: Any
    status: str | None
    report: Any
    voting_pqt_dsl_id: str | None
    choice_evaluation_dsl: str | None
    deadline_time: Time | None


Record = TypeVar("Record", SocialTask, Vote)


def record_of(kind: type[Record], data: Any) -> Record:
    """Fields that a newer server adds are passed over."""
    fields: dict[str, Any] = {field.name: data.get(field.name) for field in dataclasses.fields(kind)}
    return kind(**fields)


def _one(kind: type[Record], call: Steps[Any]) -> Steps[Record]:
    reply = yield from call
    return record_of(kind, reply["data"])


def _many(kind: type[Record], pages: Pages[Any]) -> Pages[Record]:
    def page(cursor: str | None) -> Steps[tuple[list[Record], str | None]]:
        items, cursor = yield from pages(cursor)
        return [record_of(kind, item) for item in items], cursor

    return page


def _is_complete(reply: Any) -> bool:
    return reply["data"]["voting_result"] is not None


class SocialRoutes(Endpoint):
    @operation
    def create_social_task(
        self, *, idempotency_key: str | None = None, **terms: Unpack[SocialTerms]
    ) -> Steps[SocialTask]:
        """Put a question to invited voters."""
        call = self._call("POST", "/social_tasks", terms, idempotency_key=once(idempotency_key))
        return _one(SocialTask, call)

    @operation
    def get_social_task(self, social_task_id: str, *, wait: float | None = None) -> Steps[SocialTask]:
        """Read a social task."""
        call = self._call("GET", path("/social_tasks/{}", social_task_id), query={"wait": wait})
        return _one(SocialTask, call)

    @operation
    def wait_for_social_task(
        self, social_task_id: str, *, timeout: float | None = 300.0
    ) -> Steps[SocialTask]:
        """The task with its `voting_result`, however long ago it closed. Raises `WaitTimeout`."""
        route, deadline = path("/social_tasks/{}", social_task_id), Deadline(timeout)
        reply = yield from self._call("GET", route, deadline=deadline)
        reply = yield from self._poll(route, _is_complete, deadline, reply)
        if not _is_complete(reply):
            raise WaitTimeout(
                f"social task {social_task_id} has no result after {timeout} s; "
                "wait again, or close it with start_evaluation"
            )
        return record_of(SocialTask, reply["data"])

    @operation
    def update_social_task(self, social_task_id: str, **terms: Unpack[SocialTerms]) -> Steps[SocialTask]:
        """Change the fields given, while the task is open."""
        return _one(SocialTask, self._call("PUT", path("/social_tasks/{}", social_task_id), terms))

    @operation
    def delete_social_task(self, social_task_id: str) -> Steps[None]:
        """Remove an open task and its votes."""
        yield from self._call("DELETE", path("/social_tasks/{}", social_task_id))

    @listing
    def query_social_tasks(self, filters: Mapping[str, Any] | None = None) -> Pages[SocialTask]:
        """The tasks whose fields equal `filters`, newest first."""
        return _many(SocialTask, self._pages("/social_tasks/query", body=filters or {}))

    @operation
    def start_evaluation(self, social_task_id: str) -> Steps[SocialTask]:
        """Close a task now, and count its votes."""
        return _one(SocialTask, self._call("GET", path("/start_evaluation/{}", social_task_id)))

    @operation
    def create_vote(
        self,
        social_task_id: str,
        vote_data: Mapping[str, Any],
        submitter_subject_id: str | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> Steps[Vote]:
        """Vote `{"choice": ...}`, `{"approve": [...]}` or `{"ranking": [...]}`."""
        body = {
            "social_task_id": social_task_id,
            "submitter_subject_id": submitter_subject_id,
            "vote_data": vote_data,
        }
        return _one(Vote, self._call("POST", "/votes", body, idempotency_key=once(idempotency_key)))

    @operation
    def get_vote(self, vote_id: str) -> Steps[Vote]:
        """Read a vote."""
        return _one(Vote, self._call("GET", path("/votes/{}", vote_id)))

    @operation
    def update_vote(self, vote_id: str, vote_data: Mapping[str, Any]) -> Steps[Vote]:
        """Change a vote while its task is open."""
        call = self._call("PUT", path("/votes/{}", vote_id), {"vote_data": vote_data}, repeatable=True)
        return _one(Vote, call)

    @operation
    def delete_vote(self, vote_id: str) -> Steps[None]:
        """Withdraw a vote while its task is open."""
        yield from self._call("DELETE", path("/votes/{}", vote_id))

    @listing
    def list_votes(self, social_task_id: str) -> Pages[Vote]:
        """A task's votes."""
        return _many(Vote, self._pages(path("/votes/social_task/{}", social_task_id)))

    @listing
    def query_votes(self, filters: Mapping[str, Any] | None = None) -> Pages[Vote]:
        """The votes whose fields equal `filters`."""
        return _many(Vote, self._pages("/votes/query", body=filters or {}))
