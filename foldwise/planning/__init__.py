"""From a spec and a table to a plan that is known to be feasible."""
