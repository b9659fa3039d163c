"""Options of the switching model."""

from marketmood.config.base import Settings


class SwitchingOptions(Settings):
    pass


class OracleOptions(Settings):
    pass
