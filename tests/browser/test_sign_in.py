import pytest
from playwright.sync_api import expect
from secured_site import SecuredSite

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with SecuredSite(tmp_path_factory.mktemp("secured")) as site:
        site.fill_store("york"), site.fill_store("hull")
        site.keys = site.issue(Viewer=("read", "acme"), Staff=("label", "acme", "york"), Camera=("upload", "acme"))
        yield site


def sign_in(visitor, token):
    visitor.page.get_by_label("Token").fill(token)
    visitor.clicks("Sign in")


def test_a_reader_signs_in_is_offered_nothing_to_change_and_signs_out(site, visit):
    visitor = visit(f"{site.web.base_url}#/acme/shelf/hull/cam", author="")
    sign_in(visitor, site.keys.Viewer[:-1])
    visitor.sees("This token does not work")
    sign_in(visitor, site.keys.Camera)
    visitor.sees("a camera's")
    sign_in(visitor, f" {site.keys.Viewer}\u200b")

    visitor.sees("camera cam")
    expect(visitor.page.locator("#sidebar nav a")).to_have_text(["Overview", "Tasks", "Products"])
    expect(visitor.page.locator(".heading .button")).to_have_count(0)
    for screen, card in (("Tasks", ".task"), ("Products", ".product")):
        visitor.opens(screen)
        expect(visitor.page.locator(card).first).to_be_visible()
        expect(visitor.page.locator("#screen .button")).to_have_count(0)
    assert site.keys.Viewer not in visitor.page.evaluate("document.cookie + JSON.stringify(localStorage)")

    visitor.clicks("Sign out")
    visitor.sees("Paste the token")


def test_staff_see_their_own_store_and_work_in_the_tokens_name_until_it_is_revoked(site, visit):
    visitor = visit(site.web.base_url, author="someone else")
    sign_in(visitor, site.keys.Staff)
    visitor.opens("Tasks")
    visitor.sees("york / cam")
    expect(visitor.page.locator("body")).not_to_contain_text("hull")

    visitor.page.get_by_role("button", name="False alarm").first.click()
    visitor.clicks("Close task")
    visitor.clicks("Closed", role="link")
    visitor.sees("by Staff")

    site.tokens.revoke(site.keys.Staff)
    visitor.sees("Paste the token")
