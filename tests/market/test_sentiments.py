import math
from itertools import groupby

import numpy as np
import pytest

import marketmood as mm
from marketmood.core.seeds import stream
from marketmood.market.flock import fly, mean_headings
from marketmood.market.mood_options import Flocking
from marketmood.returns.herding.chain import transition_matrix

SMALL = {"agents": 20, "participation": 0.5}


def path_of(sentiment, steps, **market):
    return mm.simulate(SMALL | {"steps": steps} | market, sentiment, seed=1).continuous_truth


@pytest.mark.parametrize("shape", [0.3, 8])
def test_shaped_stays_keep_their_mean_and_change_their_spread(shape):
    run = mm.simulate(SMALL | {"steps": 200_000}, {"stay": 0.95, "shape": shape})
    stays = np.array([len(list(stay)) for _, stay in groupby(run.states.tolist())])
    assert (stays.mean(), stays.var()) == pytest.approx((20, 19 + 19**2 / shape), rel=0.1)
    assert run.transition is None


def test_a_shaped_chain_can_end_in_a_state():
    run = mm.simulate(SMALL, {"levels": [1, 0], "matrix": [[0.5, 0.5], [0, 1]], "shape": 2})
    assert run.states[100:].all()


@pytest.mark.parametrize("network", [False, True])
def test_a_herd_moves_by_the_herding_papers_chain(tmp_path, network):
    herd = {"kind": "herding", "agents": 4, "degree": 3, "alpha": 0.05, "influence": 0.1}
    herding = 0.3
    if network:
        # In a complete network each sees the three others, where the mean field takes 3/4 of all four.
        herding = 0.4
        (tmp_path / "holders.csv").write_text("name\nAsh\nBay\nElm\nOak\n")
        rows = "".join(f"{name},1,1,1,1\n" for name in ("Ash", "Bay", "Elm", "Oak"))
        (tmp_path / "counts.csv").write_text(",Ash,Bay,Elm,Oak\n" + rows)
        herd["network"] = {"holders": tmp_path / "holders.csv", "counts": tmp_path / "counts.csv"}
    buyers = np.rint(2 * (path_of(herd, 100_000) + 1)).astype(int)
    counts = np.zeros((5, 5))
    np.add.at(counts, (buyers[:-1], buyers[1:]), 1)
    exact = transition_matrix(4, 0.05, 0.05, herding)
    assert counts / counts.sum(axis=1, keepdims=True) == pytest.approx(exact, abs=0.015)


def test_returns_push_a_herd_with_feedback():
    def response(feedback):
        herd = {"kind": "herding", "agents": 400, "feedback": feedback, "memory": 1, "strength": 0.1}
        run = mm.simulate(SMALL | {"steps": 3000}, herd)
        assert run.continuous_truth == pytest.approx(run.sentiment[:, 0])
        assert np.array_equal(run.states, 2 - np.digitize(run.continuous_truth, [-1 / 30, 1 / 30]))
        return np.corrcoef(np.diff(np.log(run.prices))[:-1], np.diff(run.continuous_truth)[1:])[0, 1]

    assert abs(response(0)) < 0.06
    assert response(2) > 0.3
    assert response(-2) < -0.3


def test_a_flock_loses_its_order_as_the_noise_grows():
    def order(agents, noise):
        return np.hypot(*mean_headings(Flocking(agents=agents, noise=noise), 300, stream(1)).T).mean()

    small, large = ([order(agents, noise) for noise in (0.5, 2, 5)] for agents in (100, 400))
    assert min(small[0], large[0]) > 0.95
    assert min(small[1], large[1]) > 0.6
    # Disorder leaves only what chance gives, which falls as the root of the size.
    assert large[2] < 0.1
    assert large[2] == pytest.approx(small[2] / 2, rel=0.25)


@pytest.mark.parametrize("density", [1, 8])
def test_a_flock_finds_the_neighbours_that_a_full_search_does(density):
    rng, side = stream(2), math.sqrt(50 / density)
    flock = Flocking(agents=50, density=density, noise=0, speed=0.3)
    heading = rng.uniform(0, 2 * math.pi, 50)
    place = rng.uniform(0, side, (50, 2))
    flown = fly(flock, place, heading, 5, rng)
    for step in range(5):
        gaps = np.abs(place[:, None] - place)
        near = np.hypot(*np.minimum(gaps, side - gaps).T) <= 1
        heading = np.angle(near @ np.exp(1j * heading))
        velocity = np.column_stack([np.cos(heading), np.sin(heading)])
        place = (place + 0.3 * velocity) % side
        assert flown[step] == pytest.approx(velocity.mean(axis=0))


def test_a_path_from_a_file_is_stretched_over_the_run_and_cut_into_bands(tmp_path):
    values = np.random.default_rng(0).normal(80, 10, 30).round(2)
    lines = [f"2020-{i};{value};x".replace(".", ",") for i, value in enumerate(values)]
    (tmp_path / "mood.csv").write_text("\n".join(["month;index;note", *lines]))
    process = {"file": tmp_path / "mood.csv", "column": "index", "standardise": True, "strength": 0.5}
    run = mm.simulate({"steps": 90}, process)
    assert run.continuous_truth == pytest.approx((0.5 * (values - values.mean()) / values.std()).repeat(3))
    assert np.bincount(run.states).tolist() == [30, 30, 30]
    assert run.levels == pytest.approx([run.continuous_truth[run.states == k].mean() for k in range(3)])


def test_a_file_of_few_values_holds_states(tmp_path):
    (tmp_path / "mood.csv").write_text("1\n-1\n0.5\n2\n1\n")
    run = mm.simulate({"steps": 5}, {"file": tmp_path / "mood.csv"})
    assert run.states.tolist() == [1, 3, 2, 0, 1]


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("mood\n1\n\n2\n", {}, "line 3: has 0 cells"),
        ("a,mood\n1,1\n2,nan\n", {}, "line 3: 'nan' is not a number"),
        ("mood\n1\n", {"column": "mod"}, "did you mean 'mood'"),
        ("mood\n", {}, "has 0 values"),
        ("mood\n95\n", {}, "not 95; scale the values"),
        ("1\n" * 1001, {}, "market.steps: should be at least the 1001 values"),
        ("1\n", {"bands": [1, 0]}, "bands: should be a count"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, keys, message):
    (tmp_path / "mood.csv").write_text(text)
    with pytest.raises(mm.InputError, match=message):
        mm.simulate(sentiment={"file": tmp_path / "mood.csv", **keys})
