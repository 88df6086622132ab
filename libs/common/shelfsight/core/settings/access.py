"""Who may reach the API and the page."""

from pydantic import SecretStr

from shelfsight.core.settings.section import Section


class WebSettings(Section):
    listen: str = "127.0.0.1:8750"
    hosts: tuple[str, ...] = ()
    """Names by which browsers may reach the page, besides localhost and IP addresses."""
    blur_people: bool = True


class LabelStudioSettings(Section):
    url: str
    token: SecretStr
    photo_urls: tuple[str, ...] = ()
    """Beginnings of other addresses that tasks' photos may be fetched from, such as a bucket's."""
