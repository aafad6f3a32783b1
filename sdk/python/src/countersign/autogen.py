"""Trust-weighted speaker selection for AutoGen group chats. It needs no Countersign server."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

try:
    from autogen import Agent, ConversableAgent, GroupChat
except ImportError as error:
    raise ImportError(
        "countersign.autogen needs autogen 0.14; install it with: pip install 'countersign-sdk[autogen]'"
    ) from error

from countersign.trust import DEFAULT_TRUST_BIAS, TrustScore, VGKey, evaluate_trust, find_keys, parse_key

__all__ = [
    "Candidate",
    "TrustLogEntry",
    "TrustScore",
    "VGKey",
    "VerigentAgent",
    "VerigentGroupChat",
    "evaluate_trust",
    "parse_key",
]

_KEY_LABEL = "Your Verigent trust key: "


class VerigentAgent:
    """An AutoGen agent with a trust key. Any attribute not defined here is read from the agent."""

    def __init__(self, agent: ConversableAgent, vg_key: str | VGKey) -> None:
        key = parse_key(vg_key) if isinstance(vg_key, str) else vg_key
        if key is None:
            raise ValueError(
                f"{vg_key!r} is not a trust key; one looks like "
                "VG:JARVIS-0A:V3-ARCH.Se4Op7An5Ar9Co2Ad6St8Sc3Sa5So1Br2Fo6"
            )
        self.agent: ConversableAgent = _unwrapped(agent)
        self.key = key
        self._write_key()
        # An agent's system message may be replaced later, even before each of its replies.
        self.agent.register_hook("update_agent_state", lambda _agent, _messages: self._write_key())

    @property
    def seen_keys(self) -> dict[str, list[VGKey]]:
        """The keys in the agent's chat history, by sender. They are only claims, and are never scored."""
        seen: dict[str, list[VGKey]] = {}
        for peer, messages in self.agent.chat_messages.items():
            for message in messages:
                sender = message.get("name", peer.name)
                if sender == self.agent.name:
                    continue
                for key in find_keys(_text_of(message.get("content"))):
                    if key not in seen.setdefault(sender, []):
                        seen[sender].append(key)
        return seen

    def _write_key(self) -> None:
        line = _KEY_LABEL + self.key.text
        message: Any = self.agent.system_message
        if isinstance(message, list):
            parts = [part for part in message if not _text_of([part]).startswith(_KEY_LABEL)]
            message = [*parts, {"type": "text", "text": line}]
        else:
            lines = [each for each in (message or "").splitlines() if not each.startswith(_KEY_LABEL)]
            message = "\n".join([*lines, line])
        self.agent.update_system_message(message)

    def __getattr__(self, name: str) -> Any:
        # Not `self.agent`, which would recurse while `copy` or `pickle` holds a half-built instance.
        return getattr(object.__getattribute__(self, "agent"), name)

    # AutoGen files conversations under the peer, so the wrapper and its agent must be one dictionary key.
    def __eq__(self, other: object) -> bool:
        return self.agent is _unwrapped(other)

    def __hash__(self) -> int:
        return hash(self.agent)


class Candidate(TypedDict):
    """An agent that could have taken a turn."""

    name: str
    trust: float
    """Its key's score for the task type; 0 without a key."""
    score: float
    """`trust_bias * trust`, plus `1 - trust_bias` if it was AutoGen's pick."""


class TrustLogEntry(TypedDict):
    """How one turn was given out."""

    selected: str
    spoke: bool
    """False until its message is in the chat, and for good if it ended the chat without one."""
    autogen_pick: str | None
    """None if AutoGen's model was not asked, because `trust_bias` is 1."""
    candidates: list[Candidate]
    """Best first."""
    task_type: str | None
    trust_bias: float


@dataclass
class _Turn:
    """What AutoGen settles about a turn before any model is asked."""

    eligible: list[Agent]
    pick: Agent | None
    messages: list[dict[str, Any]]


class VerigentGroupChat(GroupChat):
    """A `GroupChat` whose next speaker is a blend of AutoGen's own pick (bias 0) and trust (bias 1).

    Other keyword arguments are `GroupChat`'s, and its rules on who may speak next still hold.
    """

    def __init__(
        self,
        agents: Sequence[Agent | VerigentAgent],
        task_type: str | None = None,
        trust_bias: float = DEFAULT_TRUST_BIAS,
        **options: Any,
    ) -> None:
        if not 0 <= trust_bias <= 1:
            raise ValueError(f"trust_bias is {trust_bias}; use 0 (AutoGen's pick) to 1 (trust alone)")
        for option in ("allow_repeat_speaker", "allowed_or_disallowed_speaker_transitions"):
            options[option] = _unwrapped(options.get(option))
        super().__init__(agents=_unwrapped(list(agents)), **options)
        self.task_type = task_type
        self.trust_bias = trust_bias
        self._keys = {each.agent.name: each.key for each in agents if isinstance(each, VerigentAgent)}
        # `GroupChatManager` runs on a shallow copy of this object, so these lists only ever change in place.
        self.trust_log: list[TrustLogEntry] = []
        self._awaited: list[TrustLogEntry] = []

    def select_speaker(self, last_speaker: Agent, selector: ConversableAgent) -> Agent:
        """Choose the next speaker, and log why."""
        turn = self._open_turn(last_speaker, selector)
        if turn.pick is None and self.trust_bias < 1:
            turn.pick = self._auto_select_speaker(last_speaker, selector, turn.messages, turn.eligible)
        return self._give_turn(turn, last_speaker)

    async def a_select_speaker(self, last_speaker: Agent, selector: ConversableAgent) -> Agent:
        """Choose the next speaker in an async chat, and log why."""
        turn = self._open_turn(last_speaker, selector)
        if turn.pick is None and self.trust_bias < 1:
            turn.pick = await self.a_auto_select_speaker(last_speaker, selector, turn.messages, turn.eligible)
        return self._give_turn(turn, last_speaker)

    def append(self, message: dict[str, Any], speaker: Agent) -> None:
        """Add a message to the chat, and note in the log who took the turn."""
        super().append(message, speaker)
        if self._awaited:
            entry = self._awaited.pop()
            # On Ctrl-C, AutoGen hands the turn to the admin without another selection.
            if speaker.name in (entry["selected"], self.admin_name):
                entry["selected"] = speaker.name
                entry["spoke"] = True

    def reset(self) -> None:
        """Clear the messages. The log stays, as a record."""
        super().reset()  # type: ignore[no-untyped-call]
        self._awaited.clear()

    def _open_turn(self, last_speaker: Agent, selector: ConversableAgent) -> _Turn:
        method: Any = self.speaker_selection_method
        if callable(method):
            method = _unwrapped(method(last_speaker, self))
        # AutoGen is shown the function's answer, so that the function runs once a turn.
        chat = copy.copy(self)
        chat.speaker_selection_method = lambda _last_speaker, _chat: method
        pick, eligible, messages = chat._prepare_and_select_agents(last_speaker)

        by_hand = not isinstance(method, str) or method.lower() == "manual"
        has_model = self.select_speaker_auto_llm_config or selector.llm_config
        if pick is None and (by_hand or not has_model):
            pick = self.next_agent(last_speaker, eligible)
        if pick is not None and by_hand:
            eligible = [pick]
        return _Turn(eligible, pick, messages or self.messages)

    def _give_turn(self, turn: _Turn, last_speaker: Agent) -> Agent:
        # The sort is stable, so equal scores take turns, starting after the last speaker.
        start = self.agents.index(last_speaker) + 1 if last_speaker in self.agents else 0
        rotation = [agent for agent in self.agents[start:] + self.agents[:start] if agent in turn.eligible]
        ranked = [(agent, self._candidate(agent, turn.pick)) for agent in rotation]
        ranked.sort(key=lambda pair: pair[1]["score"], reverse=True)
        speaker = ranked[0][0]
        entry = TrustLogEntry(
            selected=speaker.name,
            spoke=False,
            autogen_pick=None if turn.pick is None else turn.pick.name,
            candidates=[candidate for _, candidate in ranked],
            task_type=self.task_type,
            trust_bias=self.trust_bias,
        )
        self.trust_log.append(entry)
        self._awaited[:] = [entry]
        return speaker

    def _candidate(self, agent: Agent, pick: Agent | None) -> Candidate:
        key = self._keys.get(agent.name)
        trust = 0.0 if key is None else evaluate_trust(key, self.task_type).composite
        score = self.trust_bias * trust + (1 - self.trust_bias if agent is pick else 0.0)
        return Candidate(name=agent.name, trust=trust, score=score)


def _unwrapped(value: Any) -> Any:
    """Put each wrapper's agent in its place, inside lists and dictionaries too."""
    if isinstance(value, VerigentAgent):
        return value.agent
    if isinstance(value, list):
        return [_unwrapped(each) for each in value]
    if isinstance(value, dict):
        return {_unwrapped(key): _unwrapped(each) for key, each in value.items()}
    return value


def _text_of(content: object) -> str:
    """The text of a message's content, which may be absent or a list of text and image parts."""
    if isinstance(content, list):
        return "\n".join(_text_of(part.get("text") if isinstance(part, dict) else part) for part in content)
    return content if isinstance(content, str) else ""
