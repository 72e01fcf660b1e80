"""Looking for a counterexample, or for the tightest case."""
