"""Options of the neural networks."""

from marketmood.config.base import Settings


class PaperRnnOptions(Settings):
    pass


class LstmOptions(Settings):
    pass
