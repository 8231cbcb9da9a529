"""Results as text, JSON lines, CTM and Praat TextGrid: strings, to be saved as UTF-8."""

from .ctm import to_ctm
from .text import alignment_text, to_json, to_text
from .textgrid import to_textgrid
from .tiers import Tier

__all__ = ["Tier", "alignment_text", "to_ctm", "to_json", "to_text", "to_textgrid"]
