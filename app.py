"""Serve Seq2Seq Lab: `python app.py`. A Hugging Face Space starts here too."""

import sys

from s2s.cli import main

if __name__ == "__main__":
    sys.exit(main(["serve", *sys.argv[1:]]))
