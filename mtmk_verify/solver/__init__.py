"""The solvers of both papers, and the certificate that judges them.

Beside the MTMK appendix, read `objective` for (B.2), `bcgd` for Algorithm 1, and `certificate` for the gap.
"""

from mtmk_verify.solver import kernels as kernels
