"""Scores `normals` tasks, with NumPy on the CPU and with torch on a GPU."""

import math
from types import SimpleNamespace

from spatialboard import Scorer


class NormalScorer(Scorer):
    def score(self, predictions):
        xp = self.xp
        predicted = self.floats(predictions)
        true = self.floats([line.normal for line in self.lines])
        lengths = xp.linalg.vector_norm(predicted, axis=-1) * xp.linalg.vector_norm(true, axis=-1)
        cosine = xp.sum(predicted * true, axis=-1) / lengths
        invalid = ~xp.isfinite(cosine)
        angle = xp.where(invalid, 180.0, xp.acos(xp.clip(cosine, -1, 1)) * 180 / math.pi)
        return self.terms(SimpleNamespace(xp=xp, angle=angle, invalid=invalid))
