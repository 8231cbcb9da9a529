"""What a decoder returns. Times are seconds on the audio's clock; scores are natural logs, higher is better.

Details are worked out when first read, so a caller who wants only the text pays only for the text.
"""

from .alignment import Alignment, AlignResult, Mismatch
from .detections import Detection, SpotResult
from .hypotheses import Hypothesis, Segment, Segmentation, Word
from .records import DecodeResult, Result, SegmentResult, Status

__all__ = [
    "AlignResult", "Alignment", "DecodeResult", "Detection", "Hypothesis", "Mismatch", "Result", "Segment",
    "SegmentResult", "Segmentation", "SpotResult", "Status", "Word",
]  # fmt: skip
