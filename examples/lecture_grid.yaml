# foldwise run tables/ring.csv --spec examples/lecture_grid.yaml
# The grid of NTU's "Machine Learning Foundations", lecture 15: 1,296 combinations, of which 304 differ.
target: y
validation: {folds: 5}
candidates:
  - learner: [pla, pocket, linear_regression, logistic_regression]
    T: [100, 1000, 10000]
    eta: [1, 0.01, 0.0001]
    transform: [linear, quadratic, polynomial, legendre]
    degree: 10
    regularizer: [l2, l1, symmetry]
    lambda: [0, 0.01, 1]
