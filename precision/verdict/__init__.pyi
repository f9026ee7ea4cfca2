from .blame import STAGES as STAGES, stage_cause as stage_cause
from .causes import STORIES as STORIES, cause_at as cause_at, levels_at as levels_at
from .check import Effort as Effort, Inquiry as Inquiry
from .checks.coverage import AROUND as AROUND, Canvas as Canvas
from .checks.depth import order_of as order_of, with_causes as with_causes
from .checks.levels import MipLevel as MipLevel, sampled_error as sampled_error, size_of as size_of
from .checks.near_misses import SCALES as SCALES
from .checks.sizes import Spread as Spread
from .coverage_causes import (
    DECIDERS as DECIDERS,
    LOSSES as LOSSES,
    deciding_stage as deciding_stage,
    hits_by_stage as hits_by_stage,
)
from .culprits import Inquest as Inquest
from .depth_order import depth_test_of as depth_test_of
from .fights import Fight as Fight, Surface as Surface
from .frames.causes import stage_text as stage_text
from .frames.inquiry import FrameInquiry as FrameInquiry
from .frames.picture import assess_picture as assess_picture
from .frames.runs import (
    Keeper as Keeper,
    Runs as Runs,
    areas_in as areas_in,
    evenly as evenly,
    outputs_of as outputs_of,
)
from .frames.screen import Screen as Screen
from .hashes import HashSearch as HashSearch
from .judge import Judge as Judge, assess as assess, summarize as summarize
from .lone_shader import (
    Uses as Uses,
    assess_alone as assess_alone,
    judge_alone as judge_alone,
    result_purposes as result_purposes,
    without_picture as without_picture,
)
from .noise import Noise as Noise
from .policy import (
    BETTER_FIT as BETTER_FIT,
    BRIGHTEST as BRIGHTEST,
    CONSTANT_SHARE as CONSTANT_SHARE,
    EDGE_REACH as EDGE_REACH,
    FLOORS as FLOORS,
    HALF_AN_INTEGER as HALF_AN_INTEGER,
    LEVEL_ERROR as LEVEL_ERROR,
    PICTURE_FLOOR as PICTURE_FLOOR,
    SAMPLER_STEP as SAMPLER_STEP,
    SHADED_FLOOR as SHADED_FLOOR,
    SMALLEST_TEXTURE as SMALLEST_TEXTURE,
    STATED_GROWTH as STATED_GROWTH,
    VISIBLE_SLIDE_PX as VISIBLE_SLIDE_PX,
    WIDESPREAD as WIDESPREAD,
    WRONG_BRANCHES as WRONG_BRANCHES,
)
from .purposes import (
    Purpose as Purpose,
    excess as excess,
    over_floor as over_floor,
    purpose_of as purpose_of,
    purposes_of as purposes_of,
)
from .results import for_the_verdict as for_the_verdict, where_seen as where_seen
from .summary import (
    CLEAN as CLEAN,
    NOTHING as NOTHING,
    SHOWS as SHOWS,
    UNSURE as UNSURE,
    AttributeSummary as AttributeSummary,
    Summary as Summary,
    gravest as gravest,
)
from .symptom import (
    NO_NUMBER as NO_NUMBER,
    Cause as Cause,
    Culprit as Culprit,
    Spot as Spot,
    Symptom as Symptom,
    count as count,
    family as family,
    figure as figure,
    numbered as numbered,
    place_of as place_of,
    slide_text as slide_text,
    some_of as some_of,
)
