"""Users' values and names come back as they were sent, or are refused before they leave."""

import copy
import pickle
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import httpx
import pytest
from plans import asking

from countersign import work_digest

WORKS = [
    {"id": 18446744073709551617, "price": Decimal("10.10"), "tiny": 1e-7, "long": Decimal("0." + "1" * 40)},
    {"$ref": 1, "a.b": 2, "": 3, "nul": '\0\x1f\x7f\n"\\', "é": "\u2028😀", "\uffff": 4, "😀": 5},
    [Decimal("1E+999"), Decimal("9" * 5000), Decimal("-0"), -0.0, 1.0, True],
    None,
    False,
    "",
]


@pytest.mark.parametrize("work", WORKS, ids=range(len(WORKS)))
def test_work_keeps_its_digest_there_and_back(server, work):
    client = server.operator
    document = client.get_verification(client.create_verification(work=work))
    assert document["work_digest"] == work_digest(work) == work_digest(document["work"])
    assert client.update_verification(document["verification_id"], document)["work"] == document["work"]


def test_numbers_are_sent_and_read_digit_for_digit(open_server):
    created = open_server.operator.create_verification(work=[2**64 + 1, Decimal("10.10")])
    raw = httpx.get(f"{open_server.url}/verifications/{created}", trust_env=False).text
    assert '"work":[18446744073709551617,10.10]' in raw
    whole, price = open_server.operator.get_verification(created)["work"]
    assert (whole, price * 2, str(price)) == (2**64 + 1, 20.2, "10.10")
    assert str(copy.deepcopy(price)) == str(pickle.loads(pickle.dumps(price))) == "10.10"


def test_no_work_is_not_null_work(server):
    document = server.operator.get_verification(server.operator.create_verification(policy=None))
    assert "work" not in document
    assert document["work_digest"] is None


def test_what_json_cannot_hold_is_refused_by_its_path(server):
    loop = []
    loop.append(loop)
    for work, message in [
        ({"a": [float("nan")]}, r"work\.a\[0\]: JSON has no nan"),
        (Decimal("Infinity"), "work: JSON has no Infinity"),
        ({1: "a", "1": "b"}, "work: the key 1 would come back as a string"),
        ({"tags": {"a"}}, r"work\.tags: JSON has no set"),
        (b"bytes", "work: JSON has no bytes"),
        ("\ud800", "lone surrogate"),
        (loop, "holds itself"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            server.operator.verify(work)
    assert list(server.operator.list_verifications()) == []


def test_times_are_utc_unless_they_say_otherwise(server):
    client = server.operator
    for deadline in [
        datetime(2099, 6, 4, 11),
        datetime(2099, 6, 4, 13, tzinfo=timezone(timedelta(hours=2))),
        datetime(2099, 6, 4, 11, tzinfo=timezone.utc).timestamp(),
    ]:
        document = client.get_verification(client.create_verification(deadline=deadline))
        assert document["deadline"] == "2099-06-04T11:00:00Z"


def test_each_task_id_finds_its_own_verifications(client):
    names = ["HumanEval/0", "tâche 7", "a%2Fb", "a/b", "a#1", "a?b=c&d", "a+b", "a b", "..", "{}"]
    made = {name: client.create_verification(name) for name in names}
    for name, verification_id in made.items():
        assert [each["verification_id"] for each in client.list_by_task(name)] == [verification_id]
        assert next(client.create_waiter(name).get_results(60))["verification_id"] == verification_id


def test_each_agent_name_reaches_its_own_record(client):
    for name in ["gpt-4.1", "a b", "a%20b", "é😀", "...", "a+b;c", "{0}"]:
        assert client.put_agent(name)["subject_id"] == name
        seated = client.create_verification(plan=asking(name))
        assert [item["verification_id"] for item in client.get_inbox(name)] == [seated]
        assert client.get_verification(seated, seen_by=name)["verification_id"] == seated


def test_a_missing_name_does_not_mean_everything(server):
    client = server.operator
    client.create_verification("task")
    for call in [
        lambda: client.list_by_task(""),
        lambda: client.list_by_task(None),
        lambda: list(client.list_verifications(task_id="")),
        lambda: client.create_waiter(""),
        lambda: client.get_verification(""),
        lambda: client.get_agent(None),
    ]:
        with pytest.raises(ValueError, match="empty"):
            call()
