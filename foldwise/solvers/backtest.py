"""Every candidate of a forecast: it is fitted to what came before an origin, and forecasts the horizon after it."""

from collections.abc import Hashable, Iterator

from foldwise.forecasting.methods import fit_method
from foldwise.learners import identity
from foldwise.schemas.base import Params
from foldwise.solvers.base import Cost, Failure, FoldPredictions, OnFit, Solver, SolverContext
from foldwise.solvers.refit import finite, reason_of
from foldwise.solvers.shape import JobShape


class RollingOrigins(Solver):
    """It declines nothing, since `refit` knows only rows."""

    name = "backtest"
    step_keys = None

    def group(self, params: Params, shape: JobShape) -> Hashable | None:
        return identity(params) if shape.forecast else None

    def cost(self, group: list[Params], shape: JobShape) -> Cost:
        return Cost(0, sum(map(shape.fit_seconds, group)), len(group))

    def solve(
        self, context: SolverContext, group: list[Params], block: range, on_fit: OnFit
    ) -> Iterator[FoldPredictions | Failure]:
        backtests = context.backtests
        assert backtests is not None
        for member, params in enumerate(group):
            for split in block:
                on_fit(1)
                try:
                    past = backtests.past(split)
                    method = fit_method(past, params, context.training_data.seed)
                    values = finite(method.forecast(past, backtests.asked(split)))
                except Exception as error:  # Whatever a learner raises fails that candidate alone.
                    yield Failure(member, split, reason_of(error))
                    break
                yield FoldPredictions([member], split, values[None, None])
