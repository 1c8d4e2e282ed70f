"""What changed: the tests, gene sets, and whether the usual method would have differed."""
