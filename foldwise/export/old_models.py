"""Mending a g that release 1.0.0 stored.

It knows levels only as the typed table's strings, so it takes the booleans and numbers that pandas makes of them for
unseen levels. A copy of it is given the parser that a new g has. Its weights and its labels stay as they are.
"""

from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from foldwise.model.final import FinalModel
from foldwise.preprocessing.parsing import level_parser, missing_level

if TYPE_CHECKING:
    from foldwise.planning.job_data import JobData


def with_level_parser(job_data: "JobData", g: FinalModel) -> FinalModel:
    """Any other g is returned as it is."""
    if not _lacks_level_parser(g.pipeline):
        return g
    columns, data = deepcopy(g.pipeline["columns"]), job_data.training_data
    branch = columns.named_transformers_["categories"]
    names, encoder = list(branch.feature_names_in_), branch["one_hot"]
    levels = [data.levels_of(name) for name in names]
    parser = Pipeline(level_parser([data.profiles[name] for name in names], levels, plain=True))
    parser.fit(data.frame(set(names), np.arange(1))[names])
    encoder.categories_ = [np.where(pd.isna(seen), missing_level(levels), seen) for seen in encoder.categories_]
    branch.steps = [*parser.steps, ("one_hot", encoder)]
    columns.set_params(categories=clone(branch))
    return replace(g, pipeline=Pipeline([("columns", columns), *g.pipeline.steps[1:]]))


def _lacks_level_parser(pipeline: Pipeline) -> bool:
    """Release 1.0.0 made NaN of a missing level, where a parser makes a string."""
    branch = pipeline["columns"].named_transformers_.get("categories") if "columns" in pipeline.named_steps else None
    return branch is not None and "missing" in branch.named_steps and not isinstance(branch["missing"].fill_value, str)
