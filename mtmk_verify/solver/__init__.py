"""The solvers of both papers, and the certificate that judges them."""
