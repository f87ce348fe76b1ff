"""The repository as a Hugging Face Space, and as a wheel."""

import asyncio
import re
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import version

import pytest

from benchmarks.server import ROOT, Server
from benchmarks.visitor import Visitor
from s2s.experiments import pretrained


def test_the_front_matter_fits_a_space_and_the_installed_gradio():
    front = (ROOT / "README.md").read_text("utf-8").split("---\n")[1]
    fields = {name: value.strip('"') for name, value in re.findall(r"(\w+): (.*)", front)}
    assert (fields["sdk"], fields["sdk_version"]) == ("gradio", version("gradio"))
    assert fields["python_version"] == (ROOT / ".python-version").read_text().strip()
    assert len(fields["short_description"]) <= 60
    assert (ROOT / fields["app_file"]).exists()


def test_the_pretrained_runs_are_all_there_is_and_stay_small():
    files = set((ROOT / "weights").glob("*/*.safetensors"))
    assert files == set(map(pretrained.path_of, pretrained.NAMES))
    assert sum(file.stat().st_size for file in files) < 10**7


def test_a_wheel_serves_with_the_pretrained_runs_and_says_when_it_is_on_a_space(tmp_path):
    async def visit(url):
        async with Visitor(url) as visitor:
            assert "Pretrained run" in await visitor.arrive("runs=reverse/attention")
            assert "stored runs go when it restarts" in await visitor.do({"tab": "runs"})
            assert "✓ right" in await visitor.do({"tab": "train", "train.typed": "12345"})

    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info")
    )
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    zipfile.ZipFile(next(source.glob("dist/*.whl"))).extractall(site := tmp_path / "site")
    assert len(list(site.glob("s2s/weights/*/*.safetensors"))) == len(pretrained.NAMES)
    with Server(
        command=(sys.executable, "-m", "s2s", "serve"), cwd=site, SPACE_ID="a/b", CPU_CORES=1
    ) as server:
        asyncio.run(visit(server.url))
        assert len(server.workers()) == 2


@pytest.mark.parametrize("script", ["app.py", "setup.py"])
@pytest.mark.parametrize(
    ("pretence", "why"),
    [
        ("platform.system, platform.machine = lambda: 'Darwin', lambda: 'x86_64'", "an Intel Mac"),
        ("sysconfig.get_platform = lambda: 'win-arm64'", "Windows on ARM"),
        ("struct.calcsize = lambda _: 4", "this one is 32-bit"),
        ("sys.version_info = (3, 13, 9)", "this is 3.13"),
        ("sys.version_info = (3, 15, 0)", "this is 3.15"),
    ],
)
def test_a_machine_that_cannot_work_is_told_so_at_install_and_at_launch(script, pretence, why):
    code = (
        f"import platform, runpy, setuptools, struct, sys, sysconfig; {pretence}; "
        f"sys.argv[1:] = ['--help']; runpy.run_path('{script}', run_name='__main__')"
    )
    result = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 1
    [sentence] = result.stderr.splitlines()
    assert why in sentence
