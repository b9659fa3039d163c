"""Options of the methods built on hmmlearn."""

from marketmood.config.base import Settings


class PaperHmmOptions(Settings):
    pass


class GaussianHmmOptions(Settings):
    pass
