from benchmarks.server import ROOT
from s2s.server.limits import Limits


def test_the_manual_states_every_limit():
    page = (ROOT / "docs" / "limits.md").read_text("utf-8")
    for name, value in vars(Limits()).items():
        assert f"| `S2S_{name.upper()}` | " + (f"{value:,.0f} |" if name != "workers" else "") in page
