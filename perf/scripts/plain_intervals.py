"""The usual way to get intervals: scipy.stats.bootstrap, once a method, split and metric."""

import sys

import numpy as np
from scipy.stats import bootstrap

rng = np.random.default_rng(0)
distance_methods, answer_methods = int(sys.argv[1]), int(sys.argv[2])
for methods, splits, metrics in ((distance_methods, (76, 24), 9), (answer_methods, (500, 250), 4)):
    for units in splits * methods * metrics:
        bootstrap((rng.random(units),), np.mean, n_resamples=2000, method="percentile", rng=rng)
