"""Results as text, JSON lines, CTM, CSV and Praat TextGrid: strings, to be saved as UTF-8."""

from .csv import to_csv
from .ctm import to_ctm
from .text import alignment_text, to_json, to_text, to_value
from .textgrid import to_textgrid
from .tiers import Tier

__all__ = ["Tier", "alignment_text", "to_csv", "to_ctm", "to_json", "to_text", "to_textgrid", "to_value"]
