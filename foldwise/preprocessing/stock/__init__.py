"""The steps as stock scikit-learn parts, for the final fit until it uses `preprocessing.fitted`."""
