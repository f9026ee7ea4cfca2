"""Declaring, running and storing a study. These are the names that a study script uses."""

from precision.study.declare import Finding, Tables, run_script
from precision.study.seeds import batches, uniform

__all__ = ["Finding", "Tables", "batches", "run_script", "uniform"]
