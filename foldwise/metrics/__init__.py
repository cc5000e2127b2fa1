"""How predictions are laid out and scored."""
