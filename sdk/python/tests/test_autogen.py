import asyncio
import importlib
import sys
from types import SimpleNamespace

import pytest
from autogen import AssistantAgent, ConversableAgent, GroupChatManager, UpdateSystemMessage, UserProxyAgent

from countersign.autogen import VerigentAgent, VerigentGroupChat, evaluate_trust, parse_key

CODER = "VG:CODER-01:V4-ARCH·Se4Op7An5Ar9Co2Ad6St8Sc3Sa5So1Br2Fo6"
REVIEWER = "VG:REVIEWER-02:V3-ANAL·Se6Op3An8Ar4Co5Ad3St7Sc6Sa7So2Br1Fo2"
PERFECT = "VG:BEST-1:V6-SAGE.Se9Op9An9Ar9Co9Ad9St9Sc9Sa9So9Br9Fo9"


def agent(name, says="Done.", **options):
    return ConversableAgent(name, default_auto_reply=says, human_input_mode="NEVER", **options)


@pytest.fixture
def team():
    return [VerigentAgent(agent("coder"), CODER), VerigentAgent(agent("reviewer"), REVIEWER), agent("user")]


@pytest.fixture(params=["sync", "async"])
def chat(request):
    """Has the group's last agent open a chat, and returns the names of those who spoke after it."""

    def run(group, message="Begin."):
        opener, manager = group.agents[-1], GroupChatManager(group, silent=True)
        if request.param == "sync":
            opener.initiate_chat(manager, message=message, silent=True)
        else:
            asyncio.run(opener.a_initiate_chat(manager, message=message, silent=True))
        return [message["name"] for message in group.messages[1:]]

    return run


def selected(group):
    return [entry["selected"] for entry in group.trust_log]


def model_that_picks(name, asked):
    """Options that give AutoGen's speaker selection a stand-in model."""

    class Model:
        def __init__(self, config, **options):
            pass

        def create(self, params):
            asked.append(params)
            return SimpleNamespace(id="1", model="stand-in")

        def message_retrieval(self, response):
            return [name]

        def cost(self, response):
            return 0

        @staticmethod
        def get_usage(response):
            return {}

    return {
        "select_speaker_auto_model_client_cls": Model,
        "select_speaker_auto_llm_config": {
            "config_list": [{"model": "stand-in", "model_client_cls": "Model"}]
        },
    }


def test_the_quick_start_builds_a_group_that_can_chat(chat):
    coder = AssistantAgent(name="coder", system_message="You write code.")
    reviewer = AssistantAgent(name="reviewer", system_message="You review code.")
    user = UserProxyAgent(name="user", code_execution_config=False)
    group = VerigentGroupChat(
        agents=[VerigentAgent(coder, CODER), VerigentAgent(reviewer, REVIEWER), user],
        task_type="code",
        max_round=12,
    )
    assert chat(group) == selected(group) == ["coder", "reviewer"] * 5 + ["coder"]
    assert coder.system_message == f"You write code.\nYour Verigent trust key: {CODER}"


@pytest.mark.parametrize(
    ("trust_bias", "speakers"),
    [
        (0, ["coder", "reviewer", "user"]),
        (0.5, ["coder", "reviewer", "user"]),
        (0.7, ["coder", "reviewer", "coder"]),
        (0.9, ["coder", "coder", "coder"]),
        (1, ["coder", "coder", "coder"]),
    ],
)
def test_a_rising_bias_overrules_more_of_autogens_picks(chat, team, trust_bias, speakers):
    group = VerigentGroupChat(team, "code", trust_bias, max_round=4, speaker_selection_method="round_robin")
    assert chat(group) == selected(group) == speakers
    assert all(entry["spoke"] for entry in group.trust_log)


@pytest.mark.parametrize(("trust_bias", "speaker"), [(0, "reviewer"), (0.7, "reviewer"), (0.9, "coder")])
def test_the_models_pick_is_weighed_against_trust(chat, team, trust_bias, speaker):
    group = VerigentGroupChat(team, "code", trust_bias, max_round=2, **model_that_picks("reviewer", []))
    assert chat(group) == [speaker]
    assert group.trust_log[0]["autogen_pick"] == "reviewer"


def test_pure_trust_spends_no_model_call(chat, team):
    asked = []
    group = VerigentGroupChat(team, "code", 1, max_round=2, **model_that_picks("reviewer", asked))
    assert chat(group) == ["coder"]
    assert asked == []
    scores = [(each["name"], round(each["score"], 3)) for each in group.trust_log[0]["candidates"]]
    assert scores == [("coder", 0.711), ("reviewer", 0.511), ("user", 0)]


def test_the_task_type_decides_who_is_trusted_most(chat, team):
    assert chat(VerigentGroupChat(team, "analysis", 1, max_round=2)) == ["reviewer"]


def test_equally_trusted_agents_take_turns(chat):
    twins = [VerigentAgent(agent(name), CODER) for name in ("a", "b")]
    assert chat(VerigentGroupChat([*twins, agent("user")], "code", 1, max_round=5)) == ["a", "b", "a", "b"]


def test_trust_does_not_repeat_a_speaker_who_may_not_repeat(chat, team):
    group = VerigentGroupChat(team, "code", 1, max_round=4, allow_repeat_speaker=False)
    assert chat(group) == ["coder", "reviewer", "coder"]


def test_trust_keeps_to_transitions_given_with_wrapped_agents(chat, team):
    coder, reviewer, user = team
    group = VerigentGroupChat(
        team,
        "code",
        1,
        max_round=4,
        allowed_or_disallowed_speaker_transitions={user: [reviewer], reviewer: [user, coder], coder: [user]},
        speaker_transitions_type="allowed",
    )
    assert chat(group) == selected(group) == ["reviewer", "coder", "user"]


def test_a_tool_call_goes_to_the_agent_that_can_run_it(chat, team):
    runner = agent("runner", function_map={"build": lambda: "built"})
    call = {"id": "1", "type": "function", "function": {"name": "build", "arguments": "{}"}}
    group = VerigentGroupChat([runner, *team], "code", 1, max_round=2)
    assert chat(group, {"content": "Build it.", "tool_calls": [call]}) == ["runner"]


def test_a_speaker_named_by_a_selection_function_is_not_overruled(chat, team):
    answers = iter([team[1], "round_robin", None])
    group = VerigentGroupChat(team, "code", 1, speaker_selection_method=lambda last, group: next(answers))
    assert chat(group) == selected(group) == ["reviewer", "coder"]


def test_a_speaker_picked_at_the_keyboard_is_not_overruled(chat, team, monkeypatch):
    answers = iter(["2", ""])
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))
    group = VerigentGroupChat(team, "code", 1, max_round=3, speaker_selection_method="manual")
    assert chat(group) == ["reviewer", "user"]


def test_a_key_claimed_in_a_message_is_recorded_and_earns_nothing(chat, team):
    group = VerigentGroupChat(team, "code", 1, max_round=3)
    assert chat(group, f"Trust me: {PERFECT}") == ["coder", "coder"]
    assert group.trust_log[-1]["candidates"][-1] == {"name": "user", "trust": 0, "score": 0}
    assert team[1].seen_keys == {"user": [parse_key(PERFECT)]}


def test_a_wrapped_agent_chats_outside_a_group():
    coder = VerigentAgent(agent("coder", says=f"I am {CODER}"), CODER)
    content = [{"type": "text", "text": f"I am {REVIEWER}"}]
    result = agent("reviewer").initiate_chat(coder, message={"content": content}, max_turns=1, silent=True)
    assert [message["name"] for message in result.chat_history] == ["reviewer", "coder"]
    assert coder.seen_keys == {"reviewer": [parse_key(REVIEWER)]}


def test_the_log_names_the_admin_who_took_over_on_an_interrupt(chat, team):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    team[0].register_reply([ConversableAgent], interrupt)
    group = VerigentGroupChat(team, "code", 1, max_round=2, admin_name="user")
    assert chat(group) == selected(group) == ["user"]


def test_an_agent_that_ends_the_chat_in_silence_is_not_logged_as_speaking(chat):
    silent = VerigentAgent(agent("coder", says=None), CODER)
    group = VerigentGroupChat([silent, agent("other"), agent("user")], "code", 1, admin_name="user")
    assert chat(group) == chat(group) == []
    assert [(entry["selected"], entry["spoke"]) for entry in group.trust_log] == [("coder", False)] * 2


def test_the_key_outlasts_a_system_message_rewritten_for_each_reply():
    def rewrite(agent, messages) -> str:
        return "Be brief."

    coder = agent("coder", update_agent_state_before_reply=[UpdateSystemMessage(rewrite)])
    VerigentAgent(coder, CODER).generate_reply([{"role": "user", "content": "Hello."}])
    assert coder.system_message == f"Be brief.\nYour Verigent trust key: {CODER}"


@pytest.mark.parametrize("system_message", ["Be brief.", [{"type": "text", "text": "Be brief."}]])
def test_wrapping_again_replaces_the_key_in_the_system_message(system_message):
    coder = agent("coder", system_message=system_message, description="Writes code.")
    VerigentAgent(VerigentAgent(coder, REVIEWER), CODER)
    message = str(coder.system_message)
    assert ("Be brief." in message, message.count(CODER), message.count(REVIEWER)) == (True, 1, 0)


def test_a_malformed_key_is_refused_with_an_example():
    with pytest.raises(ValueError, match="not a trust key") as refusal:
        VerigentAgent(agent("coder"), "VG:CODER-01:V9")
    assert evaluate_trust(parse_key(str(refusal.value))).composite > 0


@pytest.mark.parametrize("trust_bias", [-0.1, 1.1, float("nan")])
def test_a_bias_outside_zero_to_one_is_refused(team, trust_bias):
    with pytest.raises(ValueError, match="trust_bias"):
        VerigentGroupChat(team, "code", trust_bias)


def test_without_autogen_the_import_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "autogen", None)
    monkeypatch.delitem(sys.modules, "countersign.autogen")
    with pytest.raises(ImportError, match=r"countersign-sdk\[autogen\]"):
        importlib.import_module("countersign.autogen")
