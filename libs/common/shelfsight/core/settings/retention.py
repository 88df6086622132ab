"""How long frames and history are kept."""

from shelfsight.core.settings.section import Section


class RetentionSettings(Section):
    pass
