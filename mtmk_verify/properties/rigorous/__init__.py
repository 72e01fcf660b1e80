"""Running a claim again with no rounding: in rationals and balls."""
