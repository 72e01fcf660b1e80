"""Problems written in CVXPY: our own solution of them, and the judging of other answers."""
