"""From a spec and a table to m* and g: `plan_job`, then `next_step` and `run_unit` in turn."""

from foldwise.search.driver import MemoryArtifacts, run_search
from foldwise.search.dry_run import DryRun, dry_run
from foldwise.search.inspection import compare, held_out_table
from foldwise.search.leaderboard import standings
from foldwise.search.plan import Plan, plan_job
from foldwise.search.predicting import Predicted, evaluate, predict
from foldwise.search.running import run_unit
from foldwise.search.split_off import SplitOff, split_off
from foldwise.search.steps import Conclusion, next_step
from foldwise.search.study import Split, Study
from foldwise.search.units import Artifacts, Evidence, Outcome, Record, Round, Unit, refit_unit

__all__ = [
    "Artifacts",
    "Conclusion",
    "DryRun",
    "Evidence",
    "MemoryArtifacts",
    "Outcome",
    "Plan",
    "Predicted",
    "Record",
    "Round",
    "Split",
    "SplitOff",
    "Study",
    "Unit",
    "compare",
    "dry_run",
    "evaluate",
    "held_out_table",
    "next_step",
    "plan_job",
    "predict",
    "refit_unit",
    "run_search",
    "run_unit",
    "split_off",
    "standings",
]
