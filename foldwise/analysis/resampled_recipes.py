"""Every choice that leads to g, made anew on each bootstrap resample, so that the rows left out can judge it."""

from collections.abc import Iterator, Sequence

import numpy as np

from foldwise.analysis.ensembles import EnsemblePool, Weights, mean_predictions
from foldwise.analysis.post_processing import calibrated, fit_calibrator, have_probabilities
from foldwise.analysis.ranking import Ranking
from foldwise.model.recipe import ModelRecipe
from foldwise.numerics.arrays import Floats
from foldwise.planning.job_data import JobData
from foldwise.stats.cluster_losses import ClusterLosses
from foldwise.stats.optimism import winners
from foldwise.stats.sampling import Sampling

# Optimism shrinks with the rows, so a large table needs few resamples.
_FEWEST_RESAMPLES, _MOST_RESAMPLES, _MOST_CELLS = 4, 48, 300_000


def resampled_predictions(
    job_data: JobData, ranking: Ranking, recipe: ModelRecipe, candidates: ClusterLosses, indexes: Sequence[int]
) -> Iterator[Floats]:
    """For each of the first resamples, the out-of-fold predictions [1, width, rows] of the g that it would choose.

    `candidates` holds the losses of the candidates with these indexes.
    """
    sampling, layout = candidates.sampling, job_data.plan.prediction_format
    count = int(np.clip(_MOST_CELLS // (len(sampling.weights) * layout.width), _FEWEST_RESAMPLES, _MOST_RESAMPLES))
    weightings = sampling.weightings(count)
    places = winners(candidates, job_data.spec.rule)[: len(weightings)]
    chosen: list[Weights] = [{indexes[place]: 1.0} for place in places]
    if job_data.spec.wants_ensemble:
        leaders = [indexes[place] for place in places]
        means = EnsemblePool(ranking.results, ranking.order, sampling).weights(
            weightings * sampling.row_recency, leaders
        )
        bar = candidates.resampled[0][np.arange(len(places)), places]
        if job_data.spec.rule == "one_se":
            bar = bar - candidates.std_errors(candidates.deviations[places])
        better = _drawn_losses(ranking, sampling, means) < bar
        chosen = [mean if wins else alone for mean, alone, wins in zip(means, chosen, better, strict=True)]
    for held, weights, weighting in zip(mean_predictions(ranking.results, chosen), chosen, weightings, strict=True):
        if recipe.calibration:
            likely, method = have_probabilities(ranking.candidates[i] for i in weights), recipe.calibration.method
            calibrator = fit_calibrator(sampling, layout, held, likely, method, weighting, bool(job_data.spec.monotone))
            held = calibrated(layout, held, calibrator)
        if rule := sampling.scoring.threshold:
            rule.apply(sampling.scoring.held_target, held, weighting)
        yield held[None]


def _drawn_losses(ranking: Ranking, sampling: Sampling, means: list[Weights]) -> Floats:
    """Each weighted mean's total loss on the resample that chose it."""
    losses = ClusterLosses.of(sampling, [sampling.scoring.decided(mean_predictions(ranking.results, means))])
    return np.asarray(np.vecdot(losses.sums, sampling.resamples.counts[: len(means)]))
