"""The estimators of `periodic_mlp`, a neural network that embeds each number by sines of learnt frequencies.

An export carries their source, so they import only numpy, SciPy and scikit-learn.
"""
