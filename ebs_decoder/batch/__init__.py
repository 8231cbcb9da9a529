"""Many recordings at once: in order, in bounded memory, on any number of cores or machines."""

from .aligning import align_batch
from .decoding import decode_batch, segment_batch
from .ordered import ordered_map
from .tasks import Request, Task

__all__ = ["Request", "Task", "align_batch", "decode_batch", "ordered_map", "segment_batch"]
