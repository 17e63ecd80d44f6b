"""Where an item's image lies on a map of another size."""

from spatialboard.forms.faults import Fault
from spatialboard.forms.maps.predictions import Grid
from spatialboard.forms.options import Fit

Size = tuple[int, int]


def same_aspect(size: Size, image: Size, slack: float) -> bool:
    """Whether the shorter side is within `slack` pixels of what a plain resize would give."""
    return abs(size[0] * image[1] - size[1] * image[0]) <= slack * max(image)


def place(size: Size, image: Size, fit: Fit | None, multiple: int = 1) -> Grid:
    """Crops and pads are taken to be centred."""
    width, height = size
    whole = Grid(width, height, 0, 0, width, height)
    slack = max(1, multiple / 2)
    if same_aspect(size, image, slack):
        return whole
    sizes = f"is {width}×{height}, and the item's image is {image[0]}×{image[1]}"
    if same_aspect((height, width), image, slack):
        raise Fault(f"{sizes}, so the map is transposed or rotated. Save it as (height, width).")
    if fit is None:
        raise Fault(
            f"{sizes}, another aspect ratio. Say how the model's input was made: --fit stretch, "
            "--fit crop (resized, then centre-cropped) or --fit pad (resized, then padded evenly)."
        )
    if fit == "stretch":
        return whole
    scale = (max if fit == "crop" else min)(width / image[0], height / image[1])
    span_x, span_y = (
        _span(side * scale, on, multiple) for side, on in zip(image, size, strict=True)
    )
    return Grid(width, height, (width - span_x) / 2, (height - span_y) / 2, span_x, span_y)


def _span(exact: float, side: int, multiple: int) -> float:
    if abs(exact - side) < 1e-6:
        return side
    return exact if multiple == 1 else max(round(exact / multiple), 1) * multiple


def describe(grid: Grid, image: Size) -> str:
    size = int(grid.width), int(grid.height)
    if size == image:
        return f"{size[0]}×{size[1]}, the image's size"
    if grid.left or grid.top:
        how = "centre-cropped" if min(grid.left, grid.top) < 0 else "padded"
    else:
        how = "resized" if same_aspect(size, image, 1) else "stretched"
    return f"{size[0]}×{size[1]}, {how} from {image[0]}×{image[1]}"
