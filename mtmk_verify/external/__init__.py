"""Running other people's code: processes, time limits and workers."""
