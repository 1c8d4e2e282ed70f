"""The jobs, each from files to a folder of results."""
