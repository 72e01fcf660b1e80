"""The two scikit-learn classes, and what only they use."""
