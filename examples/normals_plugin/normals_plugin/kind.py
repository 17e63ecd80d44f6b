"""The `normals` kind: which way the surface faces at one marked pixel."""

import math

from spatialboard import SHARE, ArrayForm, Fault, Item, Kind, Metric, TruthLine, invalid_share


class NormalItem(Item):
    needs = ("width", "height")
    pixel: tuple[int, int]

    def fault(self):
        x, y = self.pixel
        inside = 0 <= x < self.width and 0 <= y < self.height
        return super().fault() if inside else "marks a pixel outside its image."


class NormalTruth(TruthLine):
    normal: tuple[float, float, float]

    def fault(self, item):
        is_unit = abs(math.hypot(*self.normal) - 1) < 0.01
        return None if is_unit else "has a `normal` whose length is not 1."


class NormalForm(ArrayForm):
    """Of each whole map, a bundle keeps only the vector at the marked pixel."""

    name, shape = "normals", (3,)

    def reduce(self, item, output):
        wanted = (item.height, item.width, 3)
        if output.shape != wanted:
            raise Fault(f"has the shape {output.shape}. Save a map of shape {wanted}.")
        x, y = item.pixel
        return output[y, x]


KIND = Kind(
    name="normals",
    version=1,
    item=NormalItem,
    truth=NormalTruth,
    forms=(NormalForm(),),
    metrics=(
        Metric(
            name="angle",
            label="Angle",
            summary="Angle between the predicted and the true normal. A failure counts as 180°.",
            better="lower",
            decimals=2,
            unit="°",
            per_item=lambda normals: normals.angle,
        ),
        Metric(
            name="within_30",
            label="<30°",
            summary="Share of normals that are off by less than 30°.",
            better="higher",
            decimals=2,
            unit="%",
            per_item=lambda normals: normals.angle < 30,
            pooling=SHARE,
        ),
        invalid_share("Share of items whose vector is missing, not finite or zero."),
    ),
    ranked_by="angle",
    scorer="normals_plugin.scorer:NormalScorer",
)
