"""The classes, beside the steps, that a model's Pipeline is made of.

An export carries their source, so they import only numpy, pandas, SciPy, scikit-learn and other carried modules.
`foldwise/export/carried.py` lists those.
"""
