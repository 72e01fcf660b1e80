"""The MTMK appendix's simulation and MNIST table, and both solvers on real digits."""
