"""Stop an install that cannot work, with the reason. The package is described in pyproject.toml."""

import runpy

from setuptools import setup

runpy.run_path("s2s/cli/platforms.py", run_name="__main__")
setup()
