"""Whether the assumptions of the MTMK theorem hold for a pool of kernels."""
