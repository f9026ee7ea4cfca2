"""Questions that take more than one measurement: explain, advise, worst and compare."""

# The modules that other packages may import.
EXPORTED = """
    advising.advise advising.remedy comparing.compare comparing.tally explaining.explain explaining.kernels
    explaining.frames
    explaining.operations explaining.pixel exporting lost_digits picturing.cells picturing.close_up
    picturing.portraits score searching.swim searching.worst tuning.estimate tuning.tune tuning.tuner
    checking.captured checking.findings checking.folders checking.guessed checking.settings
    advising.source_advice
"""
