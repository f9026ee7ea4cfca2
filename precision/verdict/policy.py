"""Every threshold of the verdict, each with its reason. See docs/reference/verdict.md.

A continuous error shows when it slides the picture, and reaches the least that can be seen in its kind of
value. The docs call that the kind's threshold, and the code its *floor*. A decision, such as which texel is
fetched, shows when it is wrong on `Enough` pixels.
"""

import math
from typing import Any, NamedTuple

import numpy as np

# Slides.
VISIBLE_SLIDE_PX = 0.1  # a slide that changes from frame to frame is seen as a shimmer from about here
NEAR_MISS = 5  # a slide within this factor below the threshold may be luck, and is drawn again
CONSTANT_SHARE = 2.0**-16  # of its size, by which a constant must be off, since it cannot slide
FLAT = CONSTANT_SHARE / VISIBLE_SLIDE_PX  # of its size, per pixel: a flatter result counts as a constant
EDGE_SLIDE = 15 / 16  # of the threshold: a pixel on the wrong side of an edge that is so near slides so far
SUBPIXEL = 1 / 256  # px: the least that a rasterizer moves a point by

# Floors, by kind.
SAMPLER_STEP = 1 / 256  # texels: filter weights have 8 bits
FLOORS = {
    "color": 1 / 510,  # half an 8-bit step
    "direction": 0.2 * math.pi / 180,  # about what 8 bits for each axis turn a normal by
    "value": 2.0**-20,  # a few ulps of float32 near 1
    "integer": math.inf,  # these two are judged by what they decide, not by size
    "depth": math.inf,
}
SHADED_FLOOR = 1 / 255  # of a shader's colour: plain lighting in float16 is off by over half a step
BRIGHT_SHARE = 2.0**-7  # of such a colour above 1, which is clamped or tone mapped before it is seen
BRIGHTEST = 16  # where that floor stops growing: a larger result may well be no colour
POSITION_SHARE = 2.0**-14  # of gl_Position's range: about a tenth of a pixel, if that range fills the screen
RANGE_SHARE = 1 / 510  # of a lone shader's other values' range: half a step, if that were shown in 8 bits
RANGE_PERCENTILES = 1, 99  # that such a range lies between, so that a pole does not widen it
DEPTH_STEP = 2.0**-16  # of a lone shader's gl_FragDepth: even the coarsest buffer tells that apart
SMALLEST_TEXTURE = 16  # texels a side: a lone shader's coordinate that is off even on this is off on any
HALF_AN_INTEGER = 1 / 2  # by which a lone shader's integer is then nearer to another
BANDING = 4  # times fewer distinct values than the truth has: two bits of the result are gone


class Enough(NamedTuple):
    """On how many of a surface's pixels a wrong decision is noticed."""

    share: float
    least: int  # fewer look like any edge's jaggies
    most: float = math.inf  # so many show on any surface, as a line does

    def of(self, pixels: Any) -> Any:
        return np.clip(self.share * pixels, self.least, self.most)


# Branches, with no picture. Their edges have then moved by an 8-bit step of the inputs' ranges, all together.
WRONG_BRANCHES = Enough(1 / 256, 4)
CORNERS = 1 / 8  # of the samples, from the first, may be the ranges' corners, and are left out of that count

# In a picture, an edge that runs through pixel centres may be ragged however little it moves. That is a fault
# once more pixels are wrong than on so many lines across the surface, and as many as of `WRONG_TEXELS`.
RAGGED_LINES = 2
ACROSS_EDGE = 1 / 2  # of the step that a slope is taken over: a longer slide within it may be an edge's jump

# Holes. Two silhouettes can leave a true gap thinner than a pixel, which snapping moves onto a centre.
CLOSER = (1 / 4, 1 / 16, 1 / 64)  # px from a hole, at which such a gap is looked for
MOST_LOOKED_AT = 2**12  # past this many holes, such gaps do not account for them

# A frame's picture.
PICTURE_FLOOR = 2 / 255  # two 8-bit steps, since an ordinary frame rounds to 8 bits several times
FAINT = PICTURE_FLOOR / 2  # one step, which any store may cost: a trial's smaller errors count for nothing
WINDOW = 33  # pixels a side over which a slide is averaged: an edge across it must flip four to reach 0.1 px
RAGGED = 1 / 8  # of such a window: more flipped pixels than on four lines across it fill an area
MOSTLY_RAGGED = 1 / 2  # of the wrong pixels: with so many in such areas, the rest are not let off as lines
WRONG_PIXELS = Enough(1e-4, 4, 64)  # fewer are the glints and slivers that any device draws in its own way
LIKE_BROWSER = 0.97  # of the pixels: the rest may be edges and mip levels, in which devices differ
FAR_SLIDE = 4  # px: an error that only a longer slide would explain is one of colour
SLIDE_PERCENTILE = 90  # of a draw's wrong pixels, which gives its slide: the rest may lie on flat colour

# Noise: by how much a sine or a fraction must be amplified before it is wrapped, to make a hash.
ODD_FACTOR = 32  # a larger one that is not whole was picked to scramble: no pattern repeats 52.98 times
HASH_GAIN = 1000  # any factor scrambles from here, since the picture would have more stripes than pixels
BITS_PERIOD = 2.0**-16  # a hash of a float's bits wraps nothing, but any step this small scrambles it
SCRAMBLED = 1 / 4  # of its period, from a pixel to the next: what moves by less makes visible stripes
BLOCK = 4  # pixels a side, from which a cell of noise is a block whose borders are seen
# In pictures of public hashes, patterns appear where a square this large has half of its seeds left.
PATCH, REPEATS = 32, 2  # pixels a side, and how often each number that is hashed then comes up
FEW_SEEDS = 8  # so few may be alike by chance
FEW_LEVELS = 4  # values that a hash can take: with no more, noise looks like a poster

# Texels. A wrong one is a speck of another colour, so a few are enough.
WRONG_TEXELS = Enough(0.01, 4)
FULL_SIZE = 2.1  # texels to the pixel, past which a smaller mip level is read
CROWDED = 0.23  # of a triangle's pixel centres near texel edges: just under a sprite enlarged four times
MOST_EDGES = 0.75  # of the texel edges that a triangle spans: enlarged by a whole number, each has centres
TOO_SMALL = 32  # pixels: such triangles cannot tell crowding from chance, and are judged together
CLUMPING = 3  # times as many centres as chance gives may lie near edges, since they come in rows
ODDS = 2**16  # against chance, for centres to count as crowding the edges
ON_EDGE = 2.0**-12  # texels: a coordinate that was meant to be on an edge is this near, once it is stored

# Mip levels. A wrong one is only a little blur, so it takes an area.
WRONG_LEVELS = Enough(0.05, 64)
LEVEL_ERROR = 1 / 4  # of a level: the texture is then 19% more blurred, or sharper, than it should be
SOUND_LEVEL = LEVEL_ERROR / 4  # where no pixel of a spot check is out by more, the others are let be
# Texels and pixels. A level is out by ¼ once a difference is out by 16%, which takes a value that is out by
# half of that; and half again allows for two axes.
LEVEL_SLIDE = 1 / 32

# Overshoot under multisampling. It lies along edges, where one sample in four or fewer carries it.
STRAYS = Enough(0.2, 8, 128)
USUAL_SAMPLES = 4  # to a pixel, which those counts are for. With more, each sample weighs less
FAR_OUTSIDE = 1 / 4  # of a surface's range; it takes a surface under 2 pixels wide, or its horizon
STRAY_FLOORS = 4  # of a colour, two steps of 8 bits: a few pixels that are off by less are not seen

# Depth.
ONE_PLANE = 2.0**-22  # of their distance: surfaces this close differ only by how their numbers were written
CROWDED_DEPTH = 16  # a depth so many times its distance from the far plane's has spent its digits on nothing

# A dump of values, which does not say what triangle drew each.
EDGE_REACH = 1 / 8  # px within which a value may be the other side's: 3-bit snapping moves an edge by less
BETTER_FIT = 8  # how many times smaller an error must be to count as another explanation

# Causes and suspects.
FEW_STEPS = 16  # an error of up to this many steps of a type is put down to that step
MOST = 1 / 2  # of an error: a cause removes more than this, so that nothing else can be larger
LEFT = 1 / 4  # of a symptom's error, without a cause that it shares. Any change mends half of a fight by luck
LARGE = 8  # an input of this size has lost three bits of its fraction, and is named with its rounding
FAIR_PART = 1 / 4  # of the error from the worst built-in: another's would still show once that is cured
APART = 1 / 4  # of a group's error: if its halves give less between them, it takes both to cross some step
CANNOT_HOLD = 1 / 16  # of a colour above 1: no target rounds by more, so it was clamped or has overflowed
NAMED_MOVE_PX = VISIBLE_SLIDE_PX / 2  # a vertex that moves less on screen is blamed for its depth instead
ROUNDED_AREA = 16  # pixels: fewer are what any thin triangle may gain or lose
ALIKE_W = 4  # the ratio within which two w count as alike
LONE_W = 10  # how many times as large, or as small, a triangle's other two w are than one of exactly 1
BENT_Z = 0.02  # of a triangle's range of w, by which z strays from a line
CUT_AWAY = 1 / 2  # of such a triangle: more than depth planes that are rightly placed would cut

# A shader is fragile where an error shows once a driver has simplified it, and is so many times that of the
# shader as written. Any other rounding may take an error that is near its threshold just past it.
FRAGILE_GROWTH = 4
FRAGILE_SCREEN = 1 / 2  # of a floor: a result that simplifying changes by less is not judged again


# A lone shader's fault must not come of a guessed input.
WIDESPREAD = 1 / 4  # of the samples: a rarer fault would be at all eight other guesses once in 65,536 times
STATED_GROWTH = 4  # times as many samples must fail under what was stated as without it, to rule out luck
