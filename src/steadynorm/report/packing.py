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
    blocks: list[bytes] = []

    def refer(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return list(value)
        little = np.ascontiguousarray(value, value.dtype.newbyteorder("<")).ravel()
        start = sum(map(len, blocks))
        blocks.append(little.view(np.uint8).reshape(-1, value.itemsize).T.tobytes())
        return {"array": value.dtype.name, "start": start, "length": value.size}

    text = json.dumps(data, default=refer, separators=(",", ":"), allow_nan=False).encode()
    whole = b"".join([len(text).to_bytes(4, "little"), text, *blocks])
    return b64encode(isal_zlib.compress(whole, 2)).decode()
