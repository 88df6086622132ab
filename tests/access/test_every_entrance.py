"""Every RPC and route, with every kind of token."""

import json

import pytest
from entrances import RPCS, entrances, knock, routes_of
from secured_site import SecuredSite

from shelfsight.app.web_server import backend_of
from shelfsight.core.grants import Grant, Role
from shelfsight.records.labellings import Subject
from shelfsight.v1.recognition_pb2 import Box
from shelfsight.v1.records_pb2 import Label
from shelfsight.web.server import web_app

PAGE_FILES = {"GET /", "* /static"}
SESSION = {"GET /api/session", "POST /api/session", "DELETE /api/session"}
MAY = {
    "upload": {"upload"},
    "read": {"read"},
    "label": {"read", "label"},
    "admin": {"upload", "read", "label", "admin"},
}
DONE = (200, 409)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with SecuredSite(tmp_path_factory.mktemp("secured")) as site:
        # One name begins the other, as a check by prefix would confuse them.
        site.own, site.other = site.fill_store("york"), site.fill_store("yorkshire")
        site.expired = site.tokens.create(Grant(Role.ADMIN, "expired", "acme"), lifetime_ms=0)[1]
        site.revoked = site.tokens.create(Grant(Role.ADMIN, "revoked", "acme"))[1]
        site.tokens.revoke(site.revoked)
        roles = {role: (role, "acme") for role in MAY}
        site.keys = site.issue(**roles, rival=("admin", "acm"), local=("admin", "acme", "york", "hull"))
        yield site


def answers(site, token, table):
    return {name: knock(site, name, entrance.request, token) for name, entrance in table.items()}


def records(site):
    site.settle()
    folders = ("frames", "labellings", "catalog", "planograms", "stores", "dismissed")
    closed = [one.id for one in site.system.query.tasks.between("acme") if one.closed_by]
    return closed, {blob for folder in folders for blob in site.system.blobs.describe(folder)}


def assert_refused(site, token, table, statuses):
    before, got = records(site), answers(site, token, table)

    assert {name: status for name, (status, _) in got.items() if status not in statuses} == {}
    assert all(not content or json.loads(content).keys() == {"error", "faults"} for _, content in got.values())
    assert records(site) == before


def test_the_table_has_every_rpc_and_route(site):
    routes = routes_of(web_app(backend_of(site.system)))

    assert set(entrances(site.own)) == {*RPCS, *routes} - PAGE_FILES - SESSION


@pytest.mark.parametrize("kind", ["none", "made up", "expired", "revoked"])
def test_without_a_working_token_nothing_is_given_or_changed(site, kind):
    token = {"none": "", "made up": f"shelfsight_{'0' * 64}", "expired": site.expired, "revoked": site.revoked}[kind]

    assert_refused(site, token, entrances(site.own), [401])
    assert {knock(site, name, {}, token)[0] for name in SESSION} == {401}


def test_another_companys_admin_gets_nothing(site):
    assert_refused(site, site.keys.rival, entrances(site.own), [403])
    assert json.loads(knock(site, "GET /api/session", {}, site.keys.rival)[1])["companies"] == ["acm"]


def test_label_studios_photos_are_fetched_for_its_own_company_alone(site):
    predict = entrances(site.own)["POST /label-studio/{company}/predict"].request

    status, content = knock(site, "POST /label-studio/acm/predict", predict, site.keys.rival)

    assert (status, b"label_studio.company" in content) == (403, True)


def test_a_stores_admin_is_refused_other_stores_and_what_is_the_whole_companys(site):
    table = {name: one for name, one in entrances(site.other, "yorkshire").items() if one.reach != "common"}
    loose_photo = {"photo": site.own.photo, "labels": [Label(box=Box(right=9, bottom=9), product_id="Tea")]}

    assert_refused(site, site.keys.local, table, [403, 404])
    assert knock(site, "SubmitLabels", loose_photo, site.keys.local)[0] == 403


def test_lists_hold_only_the_tokens_stores(site):
    lists = {name: one for name, one in entrances(site.own).items() if one.reach == "list"}

    everything, local = answers(site, site.keys.admin, lists), answers(site, site.keys.local, lists)

    assert [name for name in lists if b"yorkshire" not in everything[name][1]] == []
    assert [name for name in lists if b"yorkshire" in local[name][1] or b"york" not in local[name][1]] == []


def test_a_total_counts_only_the_tokens_stores(site):
    def total(token, store=""):
        return knock(site, "GET /api/acme/figures", {"params": {"store": store}}, token)

    assert total(site.keys.local) == total(site.keys.admin, "york") != total(site.keys.admin)


def test_example_crops_come_only_from_the_tokens_stores(site):
    def examples(token):
        path = f"GET /api/acme/frames/york/cam/{site.own.frame_id}/nearest"
        box = site.library.labellings.find("acme", site.own.labelling_id).labels[-1].box
        params = {"box": f"{box.left},{box.top},{box.right},{box.bottom}"}
        return {one["labelling"] for one in json.loads(knock(site, path, {"params": params}, token)[1])["nearest"]}

    assert examples(site.keys.admin) == {site.own.labelling_id, site.other.labelling_id}
    assert examples(site.keys.local) == {site.own.labelling_id}

    facing = {"camera": site.other.camera, "frame_id": site.other.frame_id, "box": [0, 0, 30, 30], "track_id": "a"}
    knock(site, "POST /api/acme/review/answer", {"json": {"facings": [facing], "product": "Rare"}}, site.keys.admin)
    photo = "GET /api/acme/products/photo", {"params": {"product": "Rare"}}
    assert [knock(site, *photo, token)[0] for token in (site.keys.admin, site.keys.local)] == [200, 204]


def test_a_photo_from_no_camera_is_not_shown_to_a_store(site):
    subject, label = Subject("acme", site.other.photo, "a.jpg"), Label(box=Box(right=9, bottom=9), product_id="Tea")
    labelling = site.library.labellings.submit(subject, [label], "seed", complete=False, replacing=0)
    crop = f"GET /api/acme/labellings/{labelling.id}/photo", {"params": {"box": "0,0,9,9"}}

    assert [knock(site, *crop, token)[0] for token in (site.keys.read, site.keys.local)] == [200, 404]


def test_a_name_that_leaves_out_the_company_means_the_tokens(site):
    tokens = site.keys.read, site.keys.rival

    assert [knock(site, "GetShelf", {"shelf": "york/cam"}, token)[0] for token in tokens] == [200, 404]
    assert [bool(knock(site, "ListShelves", {}, token)[1]) for token in tokens] == [True, False]


def test_each_role_can_do_all_that_it_is_for_and_no_more(site):
    """Last, as it changes the store."""
    table = entrances(site.own)
    for role, covered in MAY.items():
        token = getattr(site.keys, role)
        if beyond := {name: one for name, one in table.items() if one.role not in covered}:
            assert_refused(site, token, beyond, [403])
    for role, token in [*((role, getattr(site.keys, role)) for role in reversed(MAY)), ("admin", site.keys.local)]:
        within = {name: one for name, one in table.items() if one.role in MAY[role]}
        within = {name: one for name, one in within.items() if token != site.keys.local or one.reach != "company"}
        assert {name: got for name, got in answers(site, token, within).items() if got[0] not in DONE} == {}

    query = site.system.query
    authors = {label.author for labelling in site.library.labellings.all("acme") for label in labelling.labels}
    assert "claimed" not in authors
    assert {"admin", "local"} & authors
    assert {one.author for one in query.planning.all("acme")} == {"admin", "local"}
    assert query.tasks.get(site.own.finding_id).closed_by == "admin"
