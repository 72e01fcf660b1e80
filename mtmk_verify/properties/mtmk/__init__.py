"""The statements of the appendix of "CLIP as Multi-Task Multi-Kernel Learning"."""
