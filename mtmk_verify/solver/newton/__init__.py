"""The default solver: Newton's method on the sizes of the kernels, around a ridge problem."""
