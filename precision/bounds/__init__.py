"""Proven limits on the error, beside the worst error that can be found.

docs/reference/bounds.md has the derivation.

Other packages import only the names below.
"""

from precision.bounds.cases.proof import CaseProof, prove_case
from precision.bounds.proof import TIME_LIMIT, Proof, bound, check_options, prove_kernel

__all__ = ["TIME_LIMIT", "CaseProof", "Proof", "bound", "check_options", "prove_case", "prove_kernel"]
