"""The experiments of the MTMK appendix: the simulation of section C and the MNIST table of section D."""
