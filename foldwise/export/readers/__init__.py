"""How each format is loaded. Each file is both the model card's snippet and the code that checks an export.

So none needs Foldwise: the snippet for skops takes in `carried_package`. Each has `load(path)`, which gives a function
from a DataFrame of the model's inputs to the predictions and, where it has them, the probabilities [rows, labels].
"""
