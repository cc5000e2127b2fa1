"""How the order of the trials of `auto` is learnt."""
