"""How each format is loaded. Each file is both the model card's snippet and the code that checks an export.

So none imports Foldwise, and each has `load(path)`, which gives a function from a DataFrame of g's input
columns to the predictions and, where g has them, the probabilities [rows, labels].
"""
