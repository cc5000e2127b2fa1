# foldwise run tables/ones.csv --spec examples/nested_prefixes.yaml
# How many of the 20 terms of a degree-5 transform to keep, by leave-one-out. E_in keeps falling where E_cv does not.
target: y
validation: {scheme: loo}
e_in: true
candidates:
  - learner: linear_regression
    transform: polynomial
    degree: 5
    terms: {from: 1, to: 20}
