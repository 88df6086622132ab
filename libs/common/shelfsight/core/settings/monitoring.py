"""Metrics, health and logs."""

from shelfsight.core.settings.section import Section


class MonitoringSettings(Section):
    pass
