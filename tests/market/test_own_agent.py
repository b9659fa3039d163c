import re

import numpy as np
import pytest

import marketmood as mm
from marketmood.market.options import Scenario

FILE = """\
import math, numpy
import marketmood as mm

def halved(x):
    {helper}

class Mine(mm.Agent):
    span: int = 3

    def part(self, market):
        return halved(market.change(self.span))

    def act(self, market, me, rng):
        part = self.part(market)
        {line}
"""


def market_with(tmp_path, line, helper="return x / 2"):
    (tmp_path / "mine.py").write_text(FILE.format(line=line, helper=helper))
    own = {"share": 0.2, "file": str(tmp_path / "mine.py"), "class": "Mine", "span": 5}
    return {"steps": 50, "groups": [{}, own]}


def test_an_agent_in_a_file_survives_a_dump_and_follows_edits(tmp_path):
    market = market_with(tmp_path, "me.buy(10)")
    dumped = Scenario.parse({"market": market}).model_dump(mode="json")
    assert dumped["market"]["groups"][1]["span"] == 5
    assert mm.simulate(**dumped).shares[800:].mean() > 1030
    assert mm.simulate(market_with(tmp_path, "me.sell(10)")).shares[800:].mean() < 970


class Watcher(mm.Agent):
    def act(self, market, me, rng):
        if market.step == 40:
            seen = (
                market.change(7),
                market.realised_volatility(7),
                market.change(1000),
                market.close,
                me.rank,
            )
            me.buy(1e6 * abs(seen[int(5 * me.rank)]))


def test_an_agent_sees_the_past_as_it_was():
    groups = [{}, {"share": 0.005, "kind": Watcher, "participation": 1}]
    market = {"steps": 41, "cash": 1e9, "start_price": 10, "shares": 10**8, "groups": groups}
    run = mm.simulate(market)
    returns = np.diff(np.log([10, *run.prices[:40]]))
    truth = [returns[-7:].sum(), np.sqrt(np.mean(returns[-7:] ** 2)), returns.sum(), run.prices[39], 0.9]
    assert run.shares[-5:] - 10**8 == pytest.approx(1e6 * np.abs(truth), abs=1)


@pytest.mark.parametrize(
    ("line", "helper", "message"),
    [
        (
            "me.buy(1, market.pirce)",
            "return x",
            "line 15: Mine cannot be compiled: .*no 'pirce'; did you mean 'price'",
        ),
        ("me.buy(1)", "return undefined", "line 5: 'undefined' is not defined"),
        ("me.buy(1)", "return x.half", "line 5: Mine cannot be compiled: Unknown attribute 'half'"),
        ("me.cash = 1", "return x", "line 15: an agent cannot set 'cash'"),
        ("return part", "return x", "line 13: .*should return nothing"),
        ("me.buy(math.log(part - 9))", "return x", "line 15: Mine failed at step 0: .*NaN"),
        ("me.notes[market.step] = 1", "return x", "line 15: Mine failed at step 4: IndexError"),
        ("me.buy(numpy.random.rand())", "return x", "line 15: draw random numbers from rng"),
        ("me.buy(", "return x", "line 15"),
    ],
)
def test_a_mistake_is_named_by_file_and_line(tmp_path, line, helper, message):
    with pytest.raises(mm.InputError, match=f"{re.escape('mine.py')}, {message}"):
        mm.simulate(market_with(tmp_path, line, helper))


def test_a_changed_global_is_never_silently_ignored():
    size = 5

    class Fixed(mm.Agent):
        def act(self, market, me, rng):
            me.buy(size)

    market = {"steps": 5, "groups": [{}, {"share": 0.1, "class": Fixed}]}
    assert mm.simulate(market).shares[900:].max() > 1000
    size = 6
    with pytest.raises(mm.InputError, match="'size' has changed"):
        mm.simulate(market)
