# foldwise run tables/diabetes.csv --spec examples/early_stopping.yaml
# When to stop is a choice like any other. Each fold is boosted once, and g is refit to the chosen length.
target: y
validation: {folds: 5}
e_in: true
candidates:
  - learner: gradient_boosting
    n_estimators: {from: 10, to: 200, step: 10}
