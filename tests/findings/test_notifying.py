import base64
import hmac
import json

import httpx
import pytest

from shelfsight.core.errors import OutageError
from shelfsight.core.settings.findings import WebhookSettings
from shelfsight.core.times import MINUTE_MS
from shelfsight.query.findings.relay import Relay
from shelfsight.query.findings.webhooks import Webhook

KEY = b"sixteen bytes or more"


def relay_of(sketch, send):
    return Relay("test", send, sketch.query.reviews.log, sketch.blobs, lambda: sketch.now_ms)


def forward(relay):
    relay.forward("default", lambda: False)


def hooked(sketch, statuses, **settings):
    """A relay to a receiver that gives these answers and then 200, and the requests that it gets."""
    requests, statuses = [], iter(statuses)

    def receive(request):
        requests.append(request)
        return httpx.Response(next(statuses, 200))

    own = WebhookSettings(url="http://127.0.0.1/token", secret=f"whsec_{base64.b64encode(KEY).decode()}", **settings)
    client = httpx.Client(transport=httpx.MockTransport(receive))
    return relay_of(sketch, Webhook("tasks", own, client, lambda: sketch.now_ms).send), requests


@pytest.fixture
def eventful(sketch):
    """With three events in two batches."""
    sketch.show("aabbcc", times=2)
    sketch.show("____cc", times=2)
    sketch.show("aa__cc")
    return sketch


def test_a_webhook_is_signed_and_retried_in_order(eventful):
    relay, requests = hooked(eventful, [200, 503, 302])

    for status in (503, 302):
        with pytest.raises(OutageError, match=f"^the webhook tasks answered {status}$"):
            forward(relay)
    forward(relay)
    forward(relay)

    ids = [event.id for event in eventful.events()]
    assert [request.headers["webhook-id"] for request in requests] == [ids[number] for number in (0, 1, 1, 1, 2)]
    headers, body = requests[-1].headers, requests[-1].content
    signed = hmac.digest(KEY, f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body, "sha256")
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(signed).decode()}"
    assert (json.loads(body)["type"], json.loads(body)["data"]["product_id"]) == ("finding.closed", "a")


def test_an_event_that_is_always_refused_does_not_hold_up_the_rest(eventful):
    relay, requests = hooked(eventful, [422] * 5)

    for _ in range(4):
        with pytest.raises(OutageError):
            forward(relay)
    forward(relay)

    assert len(requests) == 7


@pytest.mark.parametrize("only", [{"store": "york"}, {"kinds": ["misplaced"]}])
def test_a_webhook_gets_only_what_it_asks_for(eventful, only):
    relay, requests = hooked(eventful, [], **only)

    forward(relay)

    assert requests == []


def test_a_new_receiver_is_spared_the_past_and_a_known_one_keeps_its_place(eventful):
    sent = []
    relay_of(eventful, sent.append).skip_the_past("default")
    eventful.show("aabbcc")

    restarted = relay_of(eventful, sent.append)
    restarted.skip_the_past("default")
    forward(restarted)

    assert sent == eventful.events()[3:] != []


def test_another_replica_takes_over_only_from_one_that_has_stalled(eventful):
    first, second, meanwhile = [], [], []

    def stall(event):
        first.append(event)
        forward(relay_of(eventful, meanwhile.append))
        eventful.now_ms += 2 * MINUTE_MS
        forward(relay_of(eventful, second.append))

    forward(relay_of(eventful, stall))

    assert (first, meanwhile, second) == (eventful.events()[:1], [], eventful.events())
