"""A candidate is preprocessing steps and a learner. Blocks of a spec expand into candidates."""
