"""The ad-hoc classes, from peer to peer through a real broker."""

import asyncio
import json
from decimal import Decimal

import nats
import pytest
from servers import PATIENCE, Broker

from countersign import (
    AdhocVerification,
    AdhocVerificationReceiver,
    AdhocVerificationResponsePusher,
    Unreachable,
    WaitTimeout,
)


@pytest.fixture
def plain_broker(tmp_path):
    with Broker(tmp_path / "plain", jetstream=False) as broker:
        yield broker


def respond(broker, data, subject_id="ann", verification_id="task", **options):
    with AdhocVerificationResponsePusher(broker.url, **options) as pusher:
        pusher.push(subject_id, verification_id, data)


def hears_nothing(receiver, subject_id="ann", verification_id="task"):
    with pytest.raises(WaitTimeout):
        receiver.receive(subject_id, verification_id, timeout=0.3)


@pytest.mark.parametrize("kind", ["broker", "plain_broker"])
def test_a_receiver_gets_each_response_once_and_never_the_request(request, kind):
    broker = request.getfixturevalue(kind)
    with AdhocVerificationReceiver(broker.url) as receiver, AdhocVerification(broker.url) as asker:
        hears_nothing(receiver)
        asker.push("ann__task", "start_verification", "bob", {"price": Decimal("10.10")})
        respond(broker, 1)
        respond(broker, 2)
        assert [receiver.receive("ann", "task")["event_data"] for _ in range(2)] == [1, 2]
        hears_nothing(receiver)
        asked = receiver.receive("ann", "task", event_type="start_verification")
    assert (asked["sender_subject_id"], str(asked["event_data"]["price"])) == ("bob", "10.10")


def test_a_late_receiver_gets_the_latest_response(broker):
    respond(broker, {"verified": True})
    respond(broker, {"verified": False})
    with AdhocVerificationReceiver(broker.url) as receiver:
        assert receiver.receive("ann", "task", PATIENCE)["event_data"] == {"verified": False}
        hears_nothing(receiver)


def test_a_receiver_gets_what_it_missed_while_the_broker_restarted(broker):
    with AdhocVerificationReceiver(broker.url, reconnect_time_wait=3) as receiver:
        hears_nothing(receiver)
        broker.kill()
        broker.start()
        respond(broker, "after")
        assert receiver.receive("ann", "task", PATIENCE)["event_data"] == "after"


def test_names_reach_only_their_own_receiver(broker):
    names = ["gpt-4.1", "gpt-4%2E1", "a b", "*", ">", "$JS.API.INFO", "é\r\n"]
    pairs = [*((name, name) for name in names), ("a_", "_b"), ("a", "__b")]
    with AdhocVerificationResponsePusher(broker.url) as pusher:
        for pair in pairs:
            pusher.push(*pair, pair)
    with AdhocVerificationReceiver(broker.url) as receiver:
        assert [tuple(receiver.receive(*pair, PATIENCE)["event_data"]) for pair in pairs] == pairs


def test_inside_an_event_loop_it_talks_with_a_plain_nats_client(broker):
    async def main():
        peer = await nats.connect(broker.url)
        everything = await peer.subscribe("*")
        await peer.flush()
        with AdhocVerificationReceiver(broker.url) as receiver, AdhocVerification(broker.url) as asker:
            hears_nothing(receiver, "gpt-4.1")
            asker.push("gpt-4.1__task", "start_verification", "bob", {"input": "data"})
            heard = await everything.next_msg(PATIENCE)
            for payload in [b"\xff not JSON", b"[]", b'{"verified": true}']:
                await peer.publish(heard.subject, payload)
            await peer.close()
            return heard, receiver.receive("gpt-4.1", "task", PATIENCE)

    heard, response = asyncio.run(main())
    assert heard.subject == "gpt-4%2E1__task"
    event = {"event_type": "start_verification", "sender_subject_id": "bob", "event_data": {"input": "data"}}
    assert json.loads(heard.data) == event
    assert response["event_data"] == {"verified": True}


def test_a_message_that_cannot_be_sent_is_an_error(broker):
    with AdhocVerificationResponsePusher(broker.url) as pusher:
        with pytest.raises(ValueError, match="send less"):
            pusher.push("ann", "task", "x" * 2**20)
        with pytest.raises(ValueError, match="not empty"):
            pusher.push("", "task", 1)
        broker.kill()
        with pytest.raises(Unreachable):
            pusher.push("ann", "task", 1)
    pusher.close()
    with pytest.raises(RuntimeError, match="closed"):
        pusher.push("ann", "task", 1)


def test_a_broker_that_refuses_or_is_down_is_an_error_at_once(tmp_path):
    with Broker(tmp_path / "guarded", "--auth", "right") as broker:
        respond(broker, 1, token="right")
        with pytest.raises(Unreachable, match="Authorization"):
            AdhocVerification(broker.url, token="wrong")
    with pytest.raises(Unreachable) as failure:
        AdhocVerification(broker.url.replace("//", "//me:secret@"))
    assert "secret" not in str(failure.value)
