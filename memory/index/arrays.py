"""The arrays that indexing and ranking pass around."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from erstwhile.core.errors import StorageError

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


def as_matrix(blobs: Sequence[bytes]) -> Floats:
    if len({len(blob) for blob in blobs}) > 1:
        raise StorageError("Some vectors are damaged. Run `erstwhile doctor --fix`.")
    return np.frombuffer(b"".join(blobs), "<f4").reshape(len(blobs), -1)
