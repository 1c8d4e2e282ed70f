"""One module per format of expression data, each with a `FORMAT` named in `known_formats`."""
