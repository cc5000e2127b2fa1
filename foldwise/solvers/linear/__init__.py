"""What the least-squares and the logistic solvers have in common."""
