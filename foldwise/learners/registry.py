"""Every learner, simplest first."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from foldwise.errors import InvalidInput, shown
from foldwise.learners.boosters.catboost import CatBoost
from foldwise.learners.boosters.lightgbm import LightGbm
from foldwise.learners.boosters.xgboost import XgBoost
from foldwise.learners.boosting import GradientBoosting, HistGradientBoosting
from foldwise.learners.constant import Constant
from foldwise.learners.forecasters import FORECASTERS
from foldwise.learners.generative import LinearDiscriminant, MultinomialNaiveBayes, NaiveBayes
from foldwise.learners.glm import GeneralisedLinearModel
from foldwise.learners.kernel import KernelRidge, Nystroem, SupportVectorMachine
from foldwise.learners.learner import Learner
from foldwise.learners.logistic import LogisticRegression
from foldwise.learners.nb_logistic import NaiveBayesLogistic
from foldwise.learners.neighbours import NearestNeighbours
from foldwise.learners.networks.mlp import MultilayerPerceptron
from foldwise.learners.networks.periodic_mlp import PeriodicMlp
from foldwise.learners.perceptron import Perceptron, Pocket
from foldwise.learners.plugins import Plugins, load_plugins
from foldwise.learners.squared import ElasticNet, Lasso, LinearRegression, Ridge
from foldwise.learners.trees import DecisionTree, ExtraTrees, RandomForest
from foldwise.schemas.base import Params

_BUILT_IN = (
    Constant(),
    LinearRegression(),
    LogisticRegression(),
    Perceptron(),
    Pocket(),
    Ridge(),
    Lasso(),
    ElasticNet(),
    GeneralisedLinearModel(),
    NearestNeighbours(),
    SupportVectorMachine(),
    Nystroem(),
    KernelRidge(),
    DecisionTree(),
    RandomForest(),
    ExtraTrees(),
    GradientBoosting(),
    HistGradientBoosting(),
    LightGbm(),
    XgBoost(),
    CatBoost(),
    MultilayerPerceptron(),
    NaiveBayes(),
    LinearDiscriminant(),
    NaiveBayesLogistic(),
    MultinomialNaiveBayes(),
    PeriodicMlp(),
)


class Registry(Mapping[str, Learner]):
    """The built-in learners, then the plug-ins by name. A plug-in imports this package, so those load on first use."""

    def __init__(self, built_in: Iterable[Learner]) -> None:
        self.built_in = {learner.name: learner for learner in built_in}

    @cached_property
    def plugins(self) -> Plugins:
        return load_plugins(self.built_in)

    def __getitem__(self, name: str) -> Learner:
        return self.built_in.get(name) or self.plugins.learners[name]

    def __iter__(self) -> Iterator[str]:
        return iter([*self.built_in, *self.plugins.learners])

    def __len__(self) -> int:
        return len(self.built_in) + len(self.plugins.learners)


LEARNERS = Registry(_BUILT_IN)


class BoundName(str):
    """The name of a learner that is in no registry, together with that learner.

    It survives pickling, so it reaches local workers. JSON keeps only the name, so no request can hold one.
    """

    learner: Learner

    @classmethod
    def give(cls, learner: Learner) -> "BoundName":
        """Make the learner's own `name` one of these."""
        learner.name = name = cls(learner.name)
        name.learner = learner
        return name


def learner_of(params: Params) -> Learner:
    """The candidate's learner."""
    if isinstance(name := params["learner"], BoundName):
        return name.learner
    if (learner := LEARNERS.built_in.get(name) or FORECASTERS.get(name) or LEARNERS.get(name)) is None:
        remedy = "Install the package that provides it on every host, and restart."
        raise InvalidInput(
            "candidates", LEARNERS.plugins.failures.get(name, f"there is no learner {shown(name)} here. {remedy}")
        )
    return learner


def title_of(name: str) -> str:
    """What a sentence calls the learner, which may be a plug-in that only a service has."""
    is_here = isinstance(name, BoundName) or name in FORECASTERS or name in LEARNERS
    return learner_of({"learner": name}).title if is_here else name


def is_baseline(name: str) -> bool:
    """Whether the learner reads no features. Like `title_of`, it takes a name that is unknown here."""
    return (name in FORECASTERS or name in LEARNERS) and not learner_of({"learner": name}).reads_features


def simplicity_rank(learner: Learner) -> int:
    """Its place in the registry. A caller's own learner comes after all others."""
    if learner.name in FORECASTERS:
        return list(FORECASTERS).index(learner.name) - len(FORECASTERS)
    return list(LEARNERS).index(learner.name) if learner.name in LEARNERS else len(LEARNERS)


def learner_names(blocks: Iterable[Params]) -> set[str]:
    """All that these checked blocks name."""
    given = [block["learner"] for block in blocks]
    return {name for each in given for name in (each if isinstance(each, list | tuple) else [each])}


def plugin_versions(blocks: Iterable[Params]) -> dict[str, str]:
    """For each of the blocks' learners that is a plug-in, its distribution as `name==version`."""
    names = learner_names(blocks)
    return {name: source for name, source in LEARNERS.plugins.sources.items() if name in names}


def check_plugins(planned: Mapping[str, str]) -> None:
    """Raises InvalidInput unless this installation has the plug-ins that `plugin_versions` gave for a job."""
    for name, source in planned.items():
        if (here := LEARNERS.plugins.sources.get(name)) != source:
            found = LEARNERS.plugins.failures.get(name) or f"this worker has {here or 'no such plug-in'}."
            remedy = f"Install {source} on every host, restart, and submit the job again."
            raise InvalidInput("candidates", f"{shown(name)} was planned with {source}, but {found} {remedy}")


def identity(params: Params) -> str:
    """Equal for candidates whose keys are equal."""
    return json.dumps(params, sort_keys=True)
