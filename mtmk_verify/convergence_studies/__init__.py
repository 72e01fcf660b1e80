"""Rate studies on designs with known truth, and the papers' experiments."""
