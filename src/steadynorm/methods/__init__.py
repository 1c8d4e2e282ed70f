"""One module or folder per normalization method, and the two papers that most come from."""

QIN = (
    "Qin LX, Satagopan JM (2009). Normalization method for transcriptional studies of "
    "heterogeneous samples - simultaneous array normalization and identification of "
    "equivalent expression. Statistical Applications in Genetics and Molecular Biology 8:10."
)
XUAN = (
    "Xuan J, Wang Y, Hoffman E, Clarke R (2010). Cross phenotype normalization of microarray "
    "data. Frontiers in Bioscience E2:171-186."
)
