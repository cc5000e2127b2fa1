"""What the linear solvers share: each split's terms and normal equations, and ways to solve many at once."""
