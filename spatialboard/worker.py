"""What a Dask worker runs.

It lies in this package because the scheduler and the workers must be able to import it, and an
installed wheel has no `evaluator` until `expose_sides` has run.
"""

import pickle
import threading

from spatialboard import shipped

# A worker stands for one GPU, however many threads it was started with.
_ONE_AT_A_TIME = threading.Lock()


def run_job(pickled: bytes) -> object:
    """The bytes come from the maintainer's own `score`; a bundle inside them is only data."""
    shipped.expose_sides()
    with _ONE_AT_A_TIME:
        return pickle.loads(pickled)()
