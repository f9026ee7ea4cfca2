from .command import run_script as run_script
from .declare import Finding as Finding, Tables as Tables
from .seeds import batches as batches, uniform as uniform
