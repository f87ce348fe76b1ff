"""Serve Seq2Seq Lab: `python app.py`. A Hugging Face Space starts here too."""

import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    runpy.run_path(str(Path(__file__).parent / "s2s/cli/platforms.py"), run_name="__main__")

    from s2s.cli import main

    sys.exit(main(["serve", *sys.argv[1:]]))
