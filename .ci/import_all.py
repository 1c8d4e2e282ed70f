"""Import every module of steadynorm, and what it takes from each extra."""

import pkgutil
from importlib import import_module

import steadynorm

EXTRAS = ("anndata.io", "h5py", "pandas", "rdata.parser", "sklearn.svm", "distributed", "zarr")

for module in pkgutil.walk_packages(steadynorm.__path__, "steadynorm.", onerror=import_module):
    if module.name != "steadynorm.__main__":
        import_module(module.name)
for name in EXTRAS:
    import_module(name)
