"""A whole strategy in one file: successive halving among deeper and deeper trees."""

import numpy as np

from foldwise.execution.proposals import Proposal
from foldwise.search.strategies.base import Strategy


class Halving(Strategy):
    name = "halving"

    def applies(self, job_data):
        return job_data.spec.name == "halving"

    def propose(self, view):
        if view.state is None:
            trees = [{"learner": "decision_tree", "max_depth": depth} for depth in (1, 2, 3, 20)]
            indexes = list(range(len(view.candidates), len(view.candidates) + len(trees)))
            return Proposal(add=trees, run=dict.fromkeys(indexes, 1), state=indexes)
        if not view.state:
            return None
        ranked = [view.state[place] for place in np.argsort(view.mean_errors(view.state, 1))]
        return Proposal(run=dict.fromkeys(ranked[:2]), drop=dict.fromkeys(ranked[2:], "In the worse half"), state=[])
