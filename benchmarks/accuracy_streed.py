"""Run by the Python that has pystreed: accuracy_streed.py LEAVES IN.csv OUT.csv, as accuracy_peers.R is.

The tree has the fewest training mistakes at depth 3 for 8 leaves, or depth 4 for 16, given five quantile
thresholds a column. A fit that reaches the time limit answers with the best tree found by then.
"""

import sys

import numpy as np
from pystreed import STreeDClassifier

SECONDS_A_FIT = 3

leaves, table = int(sys.argv[1]), np.genfromtxt(sys.argv[2], delimiter=",", skip_header=1)
X, y, fold = table[:, :-2], table[:, -2].astype(int), table[:, -1]
out = np.zeros((len(y), 3))
for k in np.unique(fold):
    train = fold != k
    tests = [
        column <= threshold
        for column in X.T
        for threshold in np.unique(np.nanquantile(column[train], np.arange(1, 6) / 6, method="lower"))
        if threshold < np.nanmax(column[train])
    ]
    # A value that is too rare to reach a quantile still gets its test.
    tests += [column > 0 for column in X.T if set(column) == {0, 1} and column[train].mean() >= 5 / 6]
    binary = np.column_stack(tests).astype(int)
    model = STreeDClassifier(max_depth=leaves.bit_length() - 1, time_limit=SECONDS_A_FIT)
    model.fit(binary[train], y[train])
    out[~train, 0], out[~train, 1] = model.get_n_leaves(), model.predict(binary[~train])
    out[~train, 2] = model.fit_result.is_optimal()
np.savetxt(sys.argv[3], out, delimiter=",")
