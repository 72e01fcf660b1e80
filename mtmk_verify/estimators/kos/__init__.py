"""What `SparseKOS` adds to the solver: the classification rule, and two ways to choose σ², γ and λ."""
