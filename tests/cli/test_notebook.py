"""`s2s.launch()`, in a real kernel."""

import contextlib
import time

import nbformat
import psutil
import pytest
from nbclient import NotebookClient

from benchmarks.server import ROOT, free_port
from s2s.cli import notebook
from s2s.errors import Refusal

BEFORE = """
import os, sys, types, matplotlib
import s2s
def state():
    return dict(os.environ), matplotlib.get_backend(), {"gradio", "keras"} & set(sys.modules)
before = state()
"""
AFTER = """
import httpx
assert state() == before and "inline" in before[1]
assert httpx.get(lab.url, trust_env=False).is_success

os.environ["COLAB_RELEASE_TAG"] = "made-up"
shown = types.SimpleNamespace(serve_kernel_port_as_iframe=lambda port, height: print("Colab shows", port))
sys.modules.update({"google.colab": types.ModuleType("colab"), "google.colab.output": shown})
second = s2s.launch(password="chalk")
assert "closed" in repr(lab) and second.url == lab.url
assert httpx.get(second.url, trust_env=False).status_code == 401
assert httpx.get(f"{second.url}config", auth=("", "chalk"), trust_env=False).json()["is_colab"]
"""


def test_the_example_shows_the_page_and_the_lab_ends_with_its_kernel(monkeypatch):
    monkeypatch.setenv("GRADIO_SERVER_PORT", str(port := free_port()))
    monkeypatch.setenv("S2S_WORKERS", "1")
    monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{free_port()}")  # Gradio cannot load beside it
    book = nbformat.read(ROOT / "examples/lab.ipynb", 4)
    [launching] = [cell for cell in book.cells if cell.id == "launch"]
    book.cells = [nbformat.v4.new_code_cell(BEFORE), launching, nbformat.v4.new_code_cell(AFTER)]
    client = NotebookClient(book, resources={"metadata": {"path": ROOT}})
    with client.setup_kernel():
        for number, cell in enumerate(book.cells):
            client.execute_cell(cell, number)
        kernel = psutil.Process(client.km.provisioner.pid)
        [lab] = kernel.children()
        kernel.kill()
    assert f'<iframe src="http://127.0.0.1:{port}/"' in str(launching.outputs)
    assert f"Colab shows {port}" in str(book.cells[-1].outputs)
    deadline = time.monotonic() + 60
    with contextlib.suppress(psutil.NoSuchProcess):
        while lab.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)


@pytest.mark.parametrize(
    ("options", "why"),
    [({"password": 1234}, "are text"), ({"share": "no"}, "True or False"), ({"password": " "}, "is empty")],
)
def test_bad_options_are_refused(options, why):
    with pytest.raises(Refusal, match=why):
        notebook.launch(**options)
