from .field import Field as Field
from .integers import ratios as ratios
from .shaded import Recent as Recent, Shaded as Shaded
from .spans import (
    counting as counting,
    covered_columns as covered_columns,
    covered_pixels as covered_pixels,
    covered_rows as covered_rows,
    expanded as expanded,
    scatter as scatter,
)
from .true_results import At as At, TrueResults as TrueResults, roughly as roughly, short_way as short_way
from .truth import Truth as Truth
