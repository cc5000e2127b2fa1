"""What each metric measures, for a reader who has not met it."""

from foldwise.report.formatting import quoted
from foldwise.schemas.spec import Spec

_MEANINGS = {
    "mse": "The mean squared error is in squared units of {target}, and a few large misses can make most of it.",
    "rmse": "The root mean squared error is in the units of {target}. It weighs large misses most, so most misses "
    "are smaller than it.",
    "mae": "The mean absolute error is the average miss, in the units of {target}.",
    "mase": "The mean absolute scaled error is a series’ average miss, over what repeating the season before missed "
    "by in its past. Every series counts alike.",
    "r2": "R² is the share of the variance of {target} that the model explains: 1 is perfect, and 0 is no better than "
    "its mean.",
    "mape": "The mean absolute percentage error is the average miss, as a share of the actual {target}.",
    "rmsle": "This error compares logarithms, so it measures ratios: 0.1 is a miss of about 10% of {target}.",
    "pinball": "The pinball loss scores a quantile of {target}, and so charges misses on one side more. 0 is perfect.",
    "poisson_deviance": "The Poisson deviance suits counts: it allows larger misses where {target} is larger.",
    "gamma_deviance": "The gamma deviance suits positive amounts: it measures misses in proportion to {target}.",
    "error_rate": "The error rate is the share of rows whose class is predicted wrongly.",
    "accuracy": "Accuracy is the share of rows whose class is predicted rightly.",
    "balanced_accuracy": "Balanced accuracy is the share of each class that is found, averaged over the classes, so "
    "that a rare class counts as much as a common one.",
    "precision": "Precision is how often the model is right when it names {positive}.",
    "recall": "Recall is the share of the rows of {positive} that the model finds.",
    "f1": "The F1 score is high only if the model finds most rows of {positive} and is usually right when it names "
    "it: 1 is perfect.",
    "specificity": "Specificity is the share of the rows outside {positive} that the model leaves outside it.",
    "kappa": "Cohen’s kappa is how far predicted and actual classes agree beyond chance: 1 is perfect, and 0 is "
    "chance.",
    "mcc": "The Matthews correlation compares predicted with actual classes: 1 is perfect, and 0 is chance.",
    "cost": "The cost is the mean cost of a row's prediction, by the job's table of costs.",
    "log_loss": "Log loss scores the probabilities, and punishes confident mistakes most: 0 is perfect.",
    "brier": "The Brier score is the mean squared error of the probabilities: 0 is perfect.",
    "roc_auc": "ROC AUC is the chance that the model ranks a row of {positive} above a row of another class: 1 is "
    "perfect, and 0.5 is a coin toss.",
    "average_precision": "Average precision is how often the model is right when it names {positive}, averaged over "
    "every threshold: 1 is perfect, and chance gives the share of the rows that have it.",
}


def meaning_of(spec: Spec, classes: int) -> str:
    """Of a spec with its defaults filled in. Nothing is said of a caller's own metric."""
    meaning, positive = _MEANINGS.get(str(spec.metric), ""), spec.positive_label
    text = meaning.format(target=quoted(spec.target), positive="a class" if positive is None else quoted(str(positive)))
    if positive is None and "{positive}" in meaning:
        text += f" The figure is the mean over the {classes:,} classes."
    if spec.weight_column:
        text += f" Every error here is weighted by {quoted(spec.weight_column)}."
    return text.strip()
