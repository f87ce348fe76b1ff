"""Train the shipped runs again: `python -m weights.rebuild`, or name some of them to rebuild only those."""

import sys
from dataclasses import replace

from s2s import api, dataset, runfile, shipped, summary
from s2s.run import Arrays

if __name__ == "__main__":
    for name in sys.argv[1:] or shipped.NAMES:
        settings = shipped.settings_of(name)
        run = api.begin(settings, dataset.generate(settings)).train().run
        runfile.save(replace(run, arrays=Arrays(run.weights)), shipped.path_of(name))  # no optimiser arrays
        print(name, summary.outcome(run), flush=True)
