"""`Verifier` and the receiver against a server that is on the bus."""

import json

import pytest
from plans import asking, plan
from servers import PATIENCE, Broker, until

from countersign import AdhocVerificationReceiver, ApiError, Decline, Verifier, WaitTimeout

NAME, TOKEN, CONSUMER = "gpt-4.1", "gpt-4%2E1", "gpt-4~2E1"
ONE_AGENTS_PERMISSIONS = {
    "publish": [
        f"countersign.in.{TOKEN}.*",
        f"$JS.API.CONSUMER.MSG.NEXT.COUNTERSIGN_OUT.{CONSUMER}",
        f"$JS.API.CONSUMER.INFO.COUNTERSIGN_OUT.{CONSUMER}",
        f"$JS.ACK.COUNTERSIGN_OUT.{CONSUMER}.>",
    ],
    "subscribe": [f"_INBOX_{TOKEN}.>"],
}


@pytest.fixture
def broker(tmp_path):
    users = [{"user": "service"}, {"user": "agent", "password": "x", "permissions": ONE_AGENTS_PERMISSIONS}]
    settings = tmp_path / "broker.json"
    settings.write_text(json.dumps({"authorization": {"users": users}, "no_auth_user": "service"}, indent=2))
    with Broker(tmp_path / "broker", "--config", settings) as broker:
        yield broker


@pytest.fixture
def server(server_on_the_bus):
    server_on_the_bus.operator.put_agent(NAME, role="verifier")
    return server_on_the_bus


def is_even(input, work, criteria):
    return len(work) % 2 == 0


def verifier(broker, check=is_even, **options):
    credentials = {"user": "agent", "password": "x"}
    return Verifier(check, broker.url, subject_id=NAME, nats_options=credentials, **options)


def test_a_verifier_works_over_nats_alone_with_one_agents_permissions(server, broker):
    verify = server.operator.verify
    before_it_started = server.operator.create_verification(work="ab")
    with verifier(broker, price_per_job=3):
        assert server.operator.wait_for_verdict(before_it_started, timeout=PATIENCE)
        for stages in [asking(NAME), plan("ranked"), plan("job"), plan("vote", subjects=[NAME])]:
            statuses = [verify(work, plan=stages, timeout=PATIENCE).status for work in ("ab", "abc")]
            assert statuses == ["passed", "failed"]
        large = verify("ab" * 100_000, plan=plan("auction", bidding_seconds=3), timeout=PATIENCE)
    assert (large.status, large.document["single_subject_results"][0]["price"]) == ("passed", 3)
    assert "Violation" not in broker.log.read_text()


def test_it_reads_past_an_inbox_page_of_what_it_passes_over(server, broker):
    for _ in range(110):
        server.operator.create_social_task(voting_type="majority", invited_subject_ids=[NAME])
    with verifier(broker):
        assert server.operator.verify("ab", timeout=PATIENCE)


def test_it_renews_a_lease_and_declines(server, broker):
    def slow_to_decline(input, work, criteria):
        until(lambda: any(event["type"] == "progressed" for event in server.operator.get_history(made)))
        raise Decline

    made = server.operator.create_verification(work="ab", plan=plan("job", lease_seconds=4))
    with verifier(broker, slow_to_decline):
        until(lambda: any(event["type"] == "declined" for event in server.operator.get_history(made)))


def test_it_goes_on_after_the_broker_restarts(server, broker):
    with verifier(broker):
        assert server.operator.verify("ab", timeout=PATIENCE)
        broker.kill()
        made = server.operator.create_verification(work="ab")
        broker.start()
        assert server.operator.wait_for_verdict(made, timeout=2 * PATIENCE)


def test_a_refusal_carries_the_servers_code(server, broker):
    with pytest.raises(ApiError, match="price_per_job") as refusal:
        verifier(broker, price_per_job=-1).run()
    assert refusal.value.code == "invalid_request"


def test_a_receiver_gets_its_own_verdict_once_whether_early_or_late(server, broker):
    made = server.operator.create_verification(subject_id="a b", work="ab")
    with AdhocVerificationReceiver(broker.url) as early:
        with pytest.raises(WaitTimeout):
            early.receive("a b", made, timeout=0.3)
        with verifier(broker):
            heard = early.receive("a b", made, PATIENCE)
            assert server.operator.verify("abc", subject_id="a b", input=made, timeout=PATIENCE).failed
    assert (heard["event_type"], heard["event_data"]["status"]) == ("verdict", "passed")
    with AdhocVerificationReceiver(broker.url) as late:
        assert late.receive("a b", made, PATIENCE) == heard
        with pytest.raises(WaitTimeout):
            late.receive("a b", made, timeout=0.3)
