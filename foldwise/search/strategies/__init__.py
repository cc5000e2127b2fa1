"""Ways to choose which candidates are fitted on which splits."""
