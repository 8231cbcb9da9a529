"""The errors that users can cause. Each carries one message that names the cause, so all of them pickle."""


class EbsError(Exception):
    """Base of every error that bad input causes."""


class AudioError(EbsError):
    """A recording or sample array cannot be used."""


class GrammarError(EbsError):
    """A grammar, lexicon or compiled graph cannot be used."""


class ModelError(EbsError):
    """A model file or a posterior matrix cannot be used."""


class LatticeError(EbsError):
    """A lattice file or operation is invalid."""


class AlignmentError(EbsError):
    """A transcript does not fit its recording."""


class DataError(EbsError):
    """A manifest, label file or corpus folder cannot be used."""


class OptionError(EbsError, ValueError):
    """An option is out of range, or a request is past a stated limit."""
