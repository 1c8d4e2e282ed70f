"""The data of a page's script, as one piece of inert text. `data.js` unpacks it."""

import json
from base64 import b64encode
from typing import Any

import numpy as np
from isal import isal_zlib


def pack(data: Any) -> str:
    """Base64 of zlib of: the length of a JSON text, that text, and the arrays that it refers to.

    An array's first bytes come first, then its second bytes and so on, which compresses better.
    """
    arrays: list[Any] = []
    starts = [0]

    def refer(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return list(value)
        arrays.append(value)
        starts.append(starts[-1] + value.nbytes)
        return {"array": value.dtype.name, "start": starts[-2], "length": value.size}

    text = json.dumps(data, default=refer, separators=(",", ":"), allow_nan=False).encode()
    packer = isal_zlib.compressobj(2)
    packed = bytearray(packer.compress(len(text).to_bytes(4, "little") + text))
    for array in arrays:
        little = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).ravel()
        packed += packer.compress(little.view(np.uint8).reshape(-1, array.itemsize).T.tobytes())
    packed += packer.flush()
    return b64encode(packed).decode()
