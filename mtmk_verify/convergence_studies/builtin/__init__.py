"""The experiments that a TOML study describes: the error of MTMK, its noise level, and the risk of KOS."""
