from .budget import (
    BUDGET_COLUMNS as BUDGET_COLUMNS,
    CAUSES as CAUSES,
    Budget as Budget,
    budget_at as budget_at,
    budgeting as budgeting,
    largest_cause as largest_cause,
    more_columns as more_columns,
    truth_of as truth_of,
)
from .config import Config as Config, draw as draw, frame_of as frame_of, load_triangles as load_triangles
from .costs import cost as cost, cost_per_pixel as cost_per_pixel
from .depth_buffer import tested_depth as tested_depth, with_stored as with_stored
from .drawing import Drawing as Drawing
from .following import Followed as Followed
from .fragments import Fragments as Fragments, Points as Points, shades_samples as shades_samples
from .frames.buffers import Buffers as Buffers
from .frames.choices import EVERYTHING as EVERYTHING, Stage as Stage
from .frames.linking import Linked as Linked, ShaderLibrary as ShaderLibrary
from .frames.rendered import Rendered as Rendered
from .frames.renderer import Renderer as Renderer
from .frames.stages import Batch as Batch
from .frames.table import frame_table as frame_table
from .frames.textures import given_texture as given_texture, state_in as state_in
from .inputs import fixing as fixing
from .kernel import (
    Kernel as Kernel,
    KernelStatus as KernelStatus,
    bind as bind,
    evaluate as evaluate,
)
from .levels import Columns as Columns, Levels as Levels, TileLevels as TileLevels, textures as textures
from .measurement import (
    SLOW_TILE as SLOW_TILE,
    TILE as TILE,
    CaseLike as CaseLike,
    Measurement as Measurement,
    Pixels as Pixels,
    Source as Source,
    as_case as as_case,
    as_case_or_frame as as_case_or_frame,
    checked as checked,
)
from .quads import Quads as Quads, moved as moved
from .rasterizer import WHOLE as WHOLE
from .sampled import (
    OutputSummary as OutputSummary,
    Sample as Sample,
    measure_kernel as measure_kernel,
    measure_ranges as measure_ranges,
    samples_of as samples_of,
    summarize_outputs as summarize_outputs,
)
from .scanner import Scanner as Scanner
from .shader_at import PICTURE as PICTURE, LoneShader as LoneShader, ShaderAt as ShaderAt
from .sweeping import at_points as at_points
from .table import UNITS as UNITS, recorded as recorded, tabulate as tabulate
from .tiles import (
    DOUBLE as DOUBLE,
    EXTRA as EXTRA,
    MISSED as MISSED,
    NONFINITE as NONFINITE,
    OK as OK,
    OUTSIDE as OUTSIDE,
    STATUSES as STATUSES,
    UNSETTLED as UNSETTLED,
    Judged as Judged,
    Tile as Tile,
    measured as measured,
    vertex_range as vertex_range,
)
