"""What `MTMKClassifier` adds to the solver: targets as tasks, kernels as features, and the choice of λ2."""
