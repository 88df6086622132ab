"""Posts findings as JSON, signed as the Standard Webhooks specification says."""

import base64
import hmac
import json
import logging

import httpx
from google.protobuf.json_format import MessageToDict

from shelfsight.core.errors import OutageError
from shelfsight.core.names import Address
from shelfsight.core.settings.findings import WebhookSettings
from shelfsight.core.times import SECOND_MS, Clock, to_text
from shelfsight.v1.findings_pb2 import FindingEvent, FindingEventKind, FindingKind

_REFUSALS = (400, 413, 422)
"""The receiver is there, and objects to this one event."""
_MOST_REFUSALS = 5

log = logging.getLogger(__name__)


class Webhook:
    def __init__(self, name: str, settings: WebhookSettings, client: httpx.Client, clock: Clock) -> None:
        self._name = name
        self._settings = settings
        self._client = client
        self._clock = clock
        self._refusals = 0

    def send(self, event: FindingEvent) -> None:
        """Messages name the webhook and not its address, which may hold a token."""
        if not self._wants(event):
            return
        body, sent_s = _body(event), str(self._clock() // SECOND_MS)
        headers = {
            "content-type": "application/json",
            "webhook-id": event.id,
            "webhook-timestamp": sent_s,
            "webhook-signature": signature(self._settings.key, event.id, sent_s, body),
        }
        try:
            with self._client.stream(
                "POST", self._settings.url.get_secret_value(), content=body, headers=headers
            ) as answer:
                status = answer.status_code
        except httpx.HTTPError as error:
            raise OutageError(f"the webhook {self._name} cannot be reached ({type(error).__name__})") from None
        self._refusals += status in _REFUSALS
        if self._refusals >= _MOST_REFUSALS:
            log.error(
                "the webhook %s has refused the event %s with %d, so it is left out", self._name, event.id, status
            )
        elif not httpx.codes.is_success(status):
            raise OutageError(f"the webhook {self._name} answered {status}")
        self._refusals = 0

    def _wants(self, event: FindingEvent) -> bool:
        settings, kind = self._settings, FindingKind.Name(event.finding.kind).removeprefix("FINDING_KIND_").lower()
        return settings.store in ("", Address.parse(event.finding.shelf).store) and kind in (settings.kinds or [kind])


def signature(key: bytes, event_id: str, sent_s: str, body: bytes) -> str:
    """The specification's own example:

    >>> key = base64.b64decode("MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")
    >>> signature(key, "msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", b'{"test": 2432232314}')
    'v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE='
    """
    return f"v1,{base64.b64encode(hmac.digest(key, f'{event_id}.{sent_s}.'.encode() + body, 'sha256')).decode()}"


def _body(event: FindingEvent) -> bytes:
    happening = FindingEventKind.Name(event.kind).removeprefix("FINDING_EVENT_KIND_").lower()
    data = MessageToDict(event.finding, preserving_proto_field_name=True, always_print_fields_with_no_presence=True)
    return json.dumps({"type": f"finding.{happening}", "timestamp": to_text(event.at), "data": data}).encode()
