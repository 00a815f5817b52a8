"""One geometric search on two cores, and balls on every three columns of htru2."""

from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

import shatterproof

from harness import Targets, data_folder, in_turns, timed


def main():
    targets, folder = Targets(), data_folder(__doc__)
    random = np.random.default_rng(0)
    points, flips = random.random((60_000, 2)), random.integers(0, 2, 60_000)
    search = partial(shatterproof.fit, points, flips, "halfspace")
    one, two = in_turns(partial(search, jobs=1), partial(search, jobs=2), rounds=9)
    targets.at_least("halfplanes on 60,000 coin flips, two cores over one", one / two, 1.5)

    table = pd.read_csv(folder / "tables" / "htru2.csv.gz")
    labels, seconds, left_open = table.pop("pulsar"), {}, []
    for triple in combinations(table.columns, 3):
        rows = table[list(triple)]
        seconds[triple], result = timed(lambda rows=rows: shatterproof.fit(rows, labels, "ball"), 1)
        left_open += [triple] * (not result.optimal)
    slowest = max(seconds, key=seconds.get)
    print(f"median {np.median(list(seconds.values())):.1f} s; {slowest} {seconds[slowest]:.1f} s")
    targets.at_most(f"triples not proven in the default time {left_open}", len(left_open), 0)
    targets.finish()


if __name__ == "__main__":
    main()
