"""How good automatic search is, beside other tools with the same seconds and cores."""
