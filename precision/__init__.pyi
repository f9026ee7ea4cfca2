from .analysis.advising.advise import advise as advise
from .analysis.comparing.compare import compare as compare
from .analysis.explaining.explain import explain as explain
from .analysis.exporting import export as export, method_kernel as method_kernel
from .analysis.searching.worst import worst as worst
from .analysis.tuning.tune import tune as tune
from .bounds import bound as bound
from .devices.gpu import Gpu as Gpu, measure_gpu as measure_gpu
from .errors import InputError as InputError
from .languages.fpcore import read_fpcore as read_fpcore
from .languages.shader import read_shader as read_shader
from .measurements import measure as measure, measure_points as measure_points, summary as summary
from .measuring import (
    Drawing as Drawing,
    cost as cost,
    cost_per_pixel as cost_per_pixel,
    evaluate as evaluate,
    measure_kernel as measure_kernel,
)
from .numbers.functions import (
    acos as acos,
    asin as asin,
    atan as atan,
    atan2 as atan2,
    cast as cast,
    clamp as clamp,
    cos as cos,
    cross as cross,
    dot as dot,
    exp as exp,
    exp2 as exp2,
    fract as fract,
    inversesqrt as inversesqrt,
    length as length,
    log as log,
    log2 as log2,
    max as max,
    min as min,
    mix as mix,
    mod as mod,
    normalize as normalize,
    pow as pow,
    reflect as reflect,
    sign as sign,
    sin as sin,
    smoothstep as smoothstep,
    step as step,
    tan as tan,
    vec as vec,
)
from .numbers.names import number as number, register as register
from .numbers.scalar import ScalarType as ScalarType
from .numbers.value import floor as floor, mul_add as mul_add, sqrt as sqrt, where as where
from .pipeline.methods import Corners as Corners, screen_weights as screen_weights, unclipped as unclipped
from .scene.arrays import case_from_arrays as case_from_arrays
from .scene.camera import Camera as Camera
from .scene.case import Case as Case
from .scene.read import read_case as read_case
from .scene.write import write_case as write_case
from .study.store import load as load
from .truth import Truth as Truth
from .verdict import VISIBLE_SLIDE_PX as VISIBLE_SLIDE_PX

__version__: str
