import pytest

from s2s import Refusal
from s2s.runs.defaults import resolve
from s2s.server import visitors
from tests.server.conftest import OLD, OLD_TOKEN

TOKEN, OTHER = "2" * 32, "3" * 32


def test_a_code_brings_a_visitors_runs_to_another_browser_for_good(restart):
    code = restart().visitors.code_of(OLD)
    lab = restart()
    assert lab.visitors.code_of(lab.visitors.identify(OLD_TOKEN)) == code
    assert lab.visitors.identify(TOKEN) != OLD
    typed = f" {code.lower().replace('-', ' ').replace('0', 'o').replace('1', 'l')} "
    assert lab.visitors.redeem(TOKEN, typed) == OLD
    assert restart().visitors.identify(TOKEN) == OLD


def test_a_code_given_before_the_first_run_outlasts_a_restart(restart):
    code = restart().visitors.code_of(visitor := visitors.visitor_of(TOKEN))
    assert restart().visitors.redeem(OTHER, code) == visitor


def test_what_a_browser_made_comes_along_and_stays_under_its_own_code(restart):
    lab = restart()
    lab.start(owner := lab.visitors.identify(TOKEN), [resolve({})])
    own, other = lab.visitors.code_of(OLD), lab.visitors.code_of(owner)
    for code in (other, own, other):  # the second time copies nothing
        lab.visitors.redeem(OLD_TOKEN, code)
    lab = restart()
    assert [len(lab.mine(each)) for each in (owner, OLD)] == [4, 3]
    copy, original = lab.mine(owner)[0], lab.mine(OLD)[0]
    assert (copy.name, copy.pairs.path.parent.name) == ("capitals", owner)
    assert lab.pairs_files(owner) == [copy.pairs]
    weights = lab.store.whole(original).weights
    assert all((weights[name] == array).all() for name, array in lab.store.whole(copy).weights.items())


def test_on_a_shared_computer_one_codes_runs_never_pass_to_the_next(restart):
    lab = restart()
    lab.visitors.redeem(TOKEN, lab.visitors.code_of(OLD))
    second = lab.visitors.redeem(TOKEN, lab.visitors.code_of(lab.visitors.identify(OTHER)))
    assert lab.mine(second) == []


def test_a_code_is_refused_when_the_browsers_runs_would_not_fit(restart):
    lab = restart(visitor_stored_runs=3)
    lab.start(browser := lab.visitors.identify(TOKEN), [resolve({})])
    with pytest.raises(Refusal, match="keep 3 runs"):
        lab.visitors.redeem(TOKEN, lab.visitors.code_of(OLD))
    assert lab.visitors.identify(TOKEN) == browser and lab.mine(browser)[0].active


def test_wrong_codes_hold_up_their_own_browser_and_others_only_for_a_second(restart, monkeypatch):
    codes, now = restart().visitors, [0.0]
    monkeypatch.setattr(visitors, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    right = codes.code_of(OLD)

    def refusal(token, code="AAAA-AAAA-AAAA"):
        with pytest.raises(Refusal) as refused:
            codes.redeem(token, code)
        return str(refused.value)

    assert "12 letters" in refusal(TOKEN, "AAA")
    assert all("Nobody" in refusal(TOKEN) for _ in range(10))
    assert "wait a minute" in refusal(TOKEN, right)
    assert all("Nobody" in refusal(f"{number:032x}") for number in range(90))
    assert "in a moment" in refusal(OTHER, right)
    now[0] = 1.1
    assert codes.redeem(OTHER, right) == OLD
    now[0] = 61
    assert codes.redeem(TOKEN, right) == OLD
