"""Credits and disputes, as the SDK meets them."""

import pytest
from plans import FAIL, PASS, asking
from servers import PATIENCE
from wiretap import Wiretap, lose_reply

from countersign import Verifier


def test_credits_move_once_when_a_reply_is_lost(connect, server):
    server.operator.put_agent("ann", role="verifier")
    for move, amount in [("credit", 100), ("stake", 50), ("unstake", 10), ("slash", 5)]:
        client = connect(server.url, server.key, transport=Wiretap(lose_reply))
        agent = getattr(client, move)("ann", amount)
    assert (agent["balance"], agent["stake"]) == (60, 35)


def test_a_provisional_pass_is_not_yet_truthy(server):
    client = server.operator
    made = client.create_verification(plan={**asking("ann"), "dispute": {"window_seconds": 600}})
    client.submit_result(made, "ann", result_data=PASS)
    result = client.wait_for_verdict(made, timeout=0.2)
    assert (result.status, bool(result), result.timed_out) == ("provisional", False, True)


@pytest.mark.parametrize("line", ["rest", "nats"])
def test_a_staked_verifier_sits_on_a_jury(server_on_the_bus, broker, line):
    server, client = server_on_the_bus, server_on_the_bus.operator
    key = server.key_of("juror", role="verifier")
    client.credit("juror", 10)
    client.stake("juror", 10)
    author = server.agent("author")
    terms = {"window_seconds": 600, "voting_seconds": 4, "quorum": 1}
    made = author.create_verification(work="good", plan={**asking("ann"), "dispute": terms})
    client.submit_result(made, "ann", result_data=FAIL)
    place = (server.url, key) if line == "rest" else (broker.url,)
    with Verifier(lambda input, work, criteria: work == "good", *place, subject_id="juror"):
        author.dispute(made, "the work is good")
        assert author.wait_for_verdict(made, timeout=PATIENCE)
