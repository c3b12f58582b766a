"""The search for the rate at SLO, against services that are only a rule about which rates meet the limit."""

import math
import random
import statistics

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.runner import rate_search
from ansible_collections.sidelab.fleet.plugins.module_utils.runner.rate_search import MET, MISSED, SATURATED
from support.errors import raises

SLO = {"metric": "p99", "unit": "ms", "at_most": 10, "start": 100, "min_rate": 1, "max_rate": 20_000_000}


def search(judge, known=None, chance=None, **slo):
    """`judge` gives a rate's outcome, or whether it meets the limit. Return the result and the number of steps."""
    steps, jitter = [], 1 + (chance or random.Random(0)).uniform(-0.02, 0.02)
    for rate in rate_search.choose_rates({**SLO, **slo}, known, jitter, steps):
        assert type(rate) is int
        outcome = {True: MET, False: MISSED}.get(found := judge(rate), found)
        problem = "it is busy" if outcome == SATURATED else None
        steps.append({"rate": rate, "outcome": outcome, "value": 1 if outcome == MET else 50, "problem": problem})
        assert len(steps) <= rate_search.MAX_STEPS
    return rate_search.find_highest_met(steps), len(steps)


def test_with_a_known_rate_it_lands_within_3_percent_in_12_steps_with_the_warm_up():
    chance = random.Random(1)
    for _ in range(3000):
        true = math.exp(chance.uniform(math.log(100), math.log(5e6)))
        # Another config may carry half as much, or twice as much.
        found, steps = search(true.__ge__, true * 2 ** chance.uniform(-1, 1), chance)
        assert 0.97 * true <= found <= true
        assert 1 + steps <= 12


@pytest.mark.parametrize("true", [1, 2, 7, 33, 100, 101, 4567, 19_000_000])
@pytest.mark.parametrize("known", [None, 1, 20_000_000])
def test_it_finds_any_rate_from_any_start(true, known):
    assert 0.97 * true <= search(true.__ge__, known)[0] <= true


def test_a_small_cost_is_not_lost_in_the_rounding_to_the_offered_rates():
    chance = random.Random(2)
    stock, slower = ([search(true.__ge__, 10_000, chance)[0] for _ in range(400)] for true in (10_000, 9_950))
    assert statistics.mean(stock) / statistics.mean(slower) == pytest.approx(1.005, abs=0.001)


def test_a_service_that_stalls_in_one_step_of_ten_still_gets_its_rate():
    chance, results = random.Random(3), []
    for _ in range(1000):
        try:
            results.append(search(lambda rate: rate <= 5000 and chance.random() > 0.1, 5500, chance)[0])
        except rate_search.HostError as error:
            results.append(error.code)
    numbers = [each for each in results if not isinstance(each, str)]
    assert len(numbers) >= 960
    assert sum(each >= 0.97 * 5000 for each in numbers) >= 0.97 * len(numbers)


def test_a_service_that_misses_half_the_time_at_any_rate_often_gets_no_number():
    chance, refused = random.Random(4), 0
    for _ in range(300):
        try:
            search(lambda rate: rate <= 5000 and chance.random() > 0.5, None, chance)
        except rate_search.HostError:
            refused += 1
    assert refused > 120


def test_a_service_that_never_recovers_from_overload_gets_no_number():
    offered = []
    with raises("no-recovery"):
        search(lambda rate: offered.append(rate) or max(offered) <= 5000)


def test_a_limit_that_no_rate_meets_gives_the_best_value():
    with raises("limit-never-met", "down to 20 ", "50 ms"):
        search(lambda rate: False, min_rate=20)


def test_a_limit_that_every_rate_meets_gives_no_number():
    with raises("limit-always-met", "20,000,000"):
        search(lambda rate: True)
    with raises("limit-always-met", "max_rate"):
        search(lambda rate: rate <= 900 or pytest.fail("too high"), max_rate=900)


def test_a_saturated_generator_matters_only_where_it_decides_the_result():
    with raises("generator-saturated", "it is busy"):
        search(lambda rate: SATURATED if rate > 3000 else rate <= 5000)
    assert search(lambda rate: SATURATED if rate > 3000 else rate <= 2000)[0] == pytest.approx(2000, rel=0.03)
