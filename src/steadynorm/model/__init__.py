"""The frozen model, which places new samples on a finished study's scale."""
