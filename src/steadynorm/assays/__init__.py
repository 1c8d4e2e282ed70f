"""One module per kind of measurement. Nothing outside asks which kind a study is."""
