"""Writes elections.json: seeded random elections, with the winners that pref_voting finds.

Run it with `uv run --no-project --with pref_voting==1.18.2 tests/vectors/make_elections.py`.
Candidates are letters, and a ballot is a word: "bca" ranks b, then c, then a.
"""

import json
import random
from pathlib import Path

from pref_voting.iterative_methods import instant_runoff
from pref_voting.margin_based_methods import beat_path
from pref_voting.profiles import Profile
from pref_voting.profiles_with_ties import ProfileWithTies
from pref_voting.scoring_methods import borda_for_profile_with_ties, plurality

ELECTIONS = 500
LETTERS = "abcdefg"
METHODS = {
    "plurality": plurality,
    "borda": borda_for_profile_with_ties,
    "instant_runoff": instant_runoff,
    "schulze": beat_path,
}


def spell(candidates):
    return "".join(LETTERS[candidate] for candidate in candidates)


def full_profile(rankings):
    profile = Profile(rankings)
    points = profile.borda_scores()
    return profile, [int(points[candidate]) for candidate in profile.candidates]


def short_profile(rankings, size):
    places = [{candidate: place for place, candidate in enumerate(ranking, 1)} for ranking in rankings]
    profile = ProfileWithTies(places, candidates=list(range(size)))
    # Otherwise a ballot says nothing about a pair of which it ranks only one.
    profile.use_extended_strict_preference()
    # pref_voting centres these scores on 0 and spaces them twice as widely as points.
    centred = profile.borda_scores()
    return profile, [(centred[candidate] + len(rankings) * (size - 1)) / 2 for candidate in range(size)]


def election(rng, short):
    size = rng.randint(2, len(LETTERS))
    # Few voters make ties common.
    voters = rng.randint(1, rng.choice([6, 12, 30]))
    rankings = [rng.sample(range(size), rng.randint(1, size) if short else size) for _ in range(voters)]
    profile, points = short_profile(rankings, size) if short else full_profile(rankings)
    return {
        "choices": LETTERS[:size],
        "ballots": " ".join(map(spell, rankings)),
        **{name: spell(method(profile)) for name, method in METHODS.items()},
        "borda_points": points,
    }


def main():
    rng = random.Random(1)
    elections = [election(rng, short=number % 2 == 1) for number in range(ELECTIONS)]
    lines = ",\n".join(json.dumps(each, separators=(",", ":")) for each in elections)
    Path(__file__).with_name("elections.json").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    main()
