"""Questions that take more than one measurement: explain, advise, worst and compare."""

# The modules that other packages may import.
EXPORTED = """
    advising.advise advising.remedy checking.captured checking.findings
    checking.folders checking.guessed checking.settings comparing.compare comparing.tally
    explaining.explain explaining.frames explaining.operations explaining.pixel
    exporting lost_digits picturing.cases picturing.film picturing.frames picturing.shot picturing.sweeps
    score searching.swim searching.worst tuning.estimate tuning.tune tuning.tuner
"""
