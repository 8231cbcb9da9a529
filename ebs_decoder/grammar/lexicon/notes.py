"""What transcribers write that nobody said: <unk>, {LG}, [door slams], (laughs)."""

import re
from enum import Enum, auto

#: These stand for any speech in every kind of grammar.
ANY_SPEECH = frozenset({"[unk]", "<unk>", "<garbage>", "<spoken_noise>"})
#: A short stretch in brackets of any kind.
BRACKETED = (
    r"\[[^\[\]]{1,80}\]|<[^<>\s][^<>]{0,80}>|\{[^{}]{1,80}\}|\(\([^()]{0,80}\)\)|\([^()]{1,80}\)"
    r"|\*[a-z][a-z ]{2,30}\*|\+\+\w{1,30}\+\+|&=[\w:]{1,30}|(?<![^ ])%[a-z]{2,30}"
)
_BRACKETED = re.compile(BRACKETED)
_SOUND = re.compile(
    r"(?:laugh|chuckl|giggl|snicker|cough|sneez|sigh|sniff|sniffl|snort|breath|inhal|exhal|gasp|groan|grunt"
    r"|moan|yawn|hiccup|gulp|sob|sobb|scream|shout|yell|whisper|mumbl|mutter|stutter|stammer|humm|whistl"
    r"|smack|click|clapp|cheer|beep|buzz|ring|knock|slam|bark|rustl|overlapp|paus|nois|cheers)(?:e|e?s|ed|ing)?"
    r"|laughter|applause|music|static|crosstalk|inaudible|unintelligible|indistinct|indiscernible|unclear"
    r"|silence|throat|crying|cries|singing|sings|chatter|footsteps|overlap|speaking|speaks|lipsmack|x{3,}"
)
_ABOUT_A_SOUND = re.compile(
    r"he|she|they|all|both|audience|crowd|background|clears?|clearing|his|her|and|long|short|loud|soft|deep"
    r"|lip|door|phone|dog|baby|plays|playing|speech|voices?|\w+ly|[0-9]+s?|seconds?"
)
_MARKUP = re.compile(r"</?[ibu]>")
_LONGEST_REMARK = 3  # words


class Note(Enum):
    SOUND = auto()
    SOUND_OR_WORDS = auto()
    MARKUP = auto()


def kind_of_note(token: str) -> Note | None:
    """None for all but a note in brackets. A parenthesis of ordinary words is no note."""
    if not _BRACKETED.fullmatch(token):
        return None
    if _MARKUP.fullmatch(token):
        return Note.MARKUP
    words = re.findall(r"[^\W_]+", token)
    sounds = [word for word in words if _SOUND.fullmatch(word)]
    if sounds and all(word in sounds or _ABOUT_A_SOUND.fullmatch(word) for word in words):
        return Note.SOUND
    if token.startswith(("[", "((")) or (token[0] in "<{" and " " in token):
        # An editor's insertion, a doubtful hearing or a false start.
        return Note.SOUND_OR_WORDS if words else Note.SOUND
    if token[0] in "(*":
        return Note.SOUND_OR_WORDS if sounds and len(words) <= _LONGEST_REMARK else None
    return Note.SOUND
