from types import SimpleNamespace

import pytest

from s2s.ui import restraint


def test_pages_rest_until_drawing_keeps_to_its_share_and_no_longer(monkeypatch):
    now = used = 0.0
    monkeypatch.setattr(restraint, "time", SimpleNamespace(monotonic=lambda: now, thread_time=lambda: used))
    held = restraint.Restraint()
    for unrestrained_load, expected in ((0.1, 1), (0.75, 3), (4, restraint.MOST), (0.1, 1)):
        for _ in range(5):
            used += unrestrained_load / held.factor()
            now += 1
            held.factor()
        assert held.factor() == pytest.approx(expected)
