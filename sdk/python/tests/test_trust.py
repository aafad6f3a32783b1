import json
from pathlib import Path

import pytest

from countersign.trust import evaluate_trust, parse_key

VECTORS = json.loads((Path(__file__).parents[3] / "tests/vectors/trust_keys.json").read_text("utf-8"))


@pytest.mark.parametrize("vector", VECTORS["valid"], ids=lambda vector: vector["key"])
def test_keys_in_every_format_score_as_on_the_server(vector):
    key = parse_key(vector["key"])
    assert str(key) == vector["key"]
    scores = {task_type: evaluate_trust(key, task_type).composite for task_type in vector["scores"]}
    assert scores == pytest.approx(vector["scores"], abs=1e-6)
    assert evaluate_trust(key).composite == scores["other"]


@pytest.mark.parametrize("vector", VECTORS["invalid"], ids=lambda vector: vector["fault"])
def test_a_key_the_server_refuses_is_not_found(vector):
    assert parse_key(vector["text"]) is None


@pytest.mark.parametrize("vector", VECTORS["embedded"])
def test_the_first_well_formed_key_is_found_in_other_text(vector):
    assert str(parse_key(vector["text"])) == vector["key"]


def test_a_key_shows_its_parts():
    key = parse_key("VG:JARVIS-0A:V3-ARCH-Opus4.8-260615.Se4Op7An5Ar9Co2Ad6St8Sc3Sa5So1Tr2Fo6")
    assert (key.handle, key.tier, key.primary) == ("JARVIS-0A", 3, "ARCH")
    assert (key.model, key.date, key.scores["Br"]) == ("Opus4.8", "260615", 2)
    assert key in {parse_key(key.text)}


def test_a_score_shows_its_parts():
    score = evaluate_trust(parse_key("VG:CODER-01:V4-ARCH·Se4Op7An5Ar9Co2Ad6St8Sc3Sa5So1Br2Fo6"), "code")
    parts = (score.composite, score.tier_score, score.relevance)
    assert parts == pytest.approx((0.711, 0.667, 0.741), abs=5e-4)
