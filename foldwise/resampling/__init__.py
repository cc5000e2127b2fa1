"""The rows that a job uses, their splits, and one split as a learner sees it."""
