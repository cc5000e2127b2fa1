"""What `auto` tries: families of candidates, the portfolio that opens the search, and settings near the leaders."""
