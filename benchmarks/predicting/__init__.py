"""How long a delivered model takes to predict."""
