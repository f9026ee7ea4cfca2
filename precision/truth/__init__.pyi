from .field import Field as Field
from .integers import ratios as ratios
from .shaded import At as At, Recent as Recent, Shaded as Shaded, roughly as roughly, short_way as short_way
from .spans import (
    counting as counting,
    covered_pixels as covered_pixels,
    covered_rows as covered_rows,
    expanded as expanded,
)
from .truth import Truth as Truth
