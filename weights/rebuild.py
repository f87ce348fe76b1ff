"""Train the pretrained runs again: `python -m weights.rebuild`, or name those to rebuild."""

import sys
from dataclasses import replace

from s2s import api
from s2s.data import dataset
from s2s.experiments import pretrained
from s2s.runs import runfile, summary
from s2s.runs.run import Arrays

if __name__ == "__main__":
    for name in sys.argv[1:] or pretrained.NAMES:
        settings = pretrained.settings_of(name)
        run = api.begin(settings, dataset.generate(settings)).train().run
        runfile.save(
            replace(run, arrays=Arrays(run.weights)), pretrained.path_of(name)
        )  # no optimiser arrays
        print(name, summary.outcome(run), flush=True)
