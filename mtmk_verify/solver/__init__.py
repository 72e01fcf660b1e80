"""The solvers of both papers, and the certificate that judges them."""

from mtmk_verify.solver import kernels as kernels
