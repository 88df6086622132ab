import pytest
from playwright.sync_api import expect
from scenes import Scene
from servers.process import eventually
from visitor import PHONE

from shelfsight.web.api import shelves

pytestmark = pytest.mark.browser

MARKUP = '<img src=x onerror="document.title=1"> Чай & 茶'
STORE = "R&D #1? 100%"


@pytest.fixture(scope="module")
def shop(site):
    """A shelf that has sold out of a product whose name looks like markup."""
    scene = Scene()
    gone = scene.bay.slots[0].product
    site.stock_catalog("shop")
    for product in site.library.catalog.all("shop"):
        site.library.catalog.set_details("shop", product.product_id, {"name": MARKUP, "brand": MARKUP})
    site.settle()
    for hour in range(4):
        site.show(scene.photo(), hour, f"shop/{STORE}/cam")
        if hour == 1:
            scene.sell_out(gone)


def test_every_screen_fits_a_phone_and_shows_names_as_text(site, shop, visit):
    user = visit(f"{site.web.base_url}#/shop", **PHONE)

    def check(heading, text=MARKUP):
        user.sees(heading, "h1")
        user.sees(text, "#screen")
        assert user.page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
        expect(user.page.locator("img[src=x]")).to_have_count(0)

    check("Overview")
    user.page.locator(".shelf-card").click()
    check("cam")
    user.page.locator(".product-row").first.click()
    check("cam", "Nearest examples")
    user.clicks("Label this frame", "link")
    check("Label cam")
    for screen, text in (
        ("Tasks", MARKUP),
        ("Products", MARKUP),
        ("Label", STORE),
        ("Review", "Doubtful"),
        ("Upload", "Store"),
    ):
        user.opens(screen)
        check(screen, text)


def test_the_slider_goes_back_to_before_a_finding_and_staff_close_its_task(site, shop, visit, monkeypatch):
    monkeypatch.setattr(shelves, "_FRAMES_AT_ONCE", 2)
    user = visit(f"{site.web.base_url}#/shop")
    user.page.locator(".shelf-card").click()
    user.sees("Out of stock", ".side")

    user.page.get_by_label("Time").fill("0")
    user.sees("Frame 3 of 4")
    user.clicks("Earlier frame")
    user.sees("Frame 2 of 4")
    expect(user.page.locator(".side")).not_to_contain_text("Out of stock")

    user.page.get_by_text("Planogram", exact=True).click()
    user.clicks("Use this frame")
    user.page.locator("dialog").get_by_role("button", name="Use this frame").click()
    user.sees("positions, set by tester")

    user.opens("Tasks")
    user.clicks("None in stock")
    user.clicks("Close task")
    expect(user.page.locator(".task", has_text="Out of stock")).to_have_count(0)
    assert [task["closed_by"] for task in site.web.get("api/shop/tasks?closed=1").json()["tasks"]] == ["tester"]


def test_review_names_the_ticked_facings_of_a_group(site, scene, visit):
    for hour in range(2):
        site.show(scene.photo(), hour, "new/leeds/cam")
    user = visit(f"{site.web.base_url}#/new/review")
    user.sees("facings that look alike")
    shown = user.page.locator(".crop").count()

    user.page.locator(".crop input").last.uncheck()
    user.presses("/")
    user.page.keyboard.type("Tea")
    user.presses("Enter")
    user.clicks("Add product")
    user.sees("named Tea", "#toasts")
    user.sees("One facing", ".review")

    (labelling,) = site.library.labellings.all("new")
    assert [label.product_id for label in labelling.labels] == ["Tea"] * (shown - 1)


def test_the_shortlist_corrects_a_wrong_label(site, scene, visit):
    site.stock_catalog("slip")
    for hour in range(4):
        frame_id = site.show(scene.photo(), hour, "slip/leeds/cam").frame_id
        labelling = site.label(frame_id, scene.labels(), "slip/leeds/cam")
    labels = scene.labels()
    right, labels[0].product_id = labels[0].product_id, labels[-1].product_id
    site.label(frame_id, labels, "slip/leeds/cam", labelling.revision)
    site.settle()
    user = visit(f"{site.web.base_url}#/slip/review/suspects")

    user.sees(f"It looks more like {right}")
    user.presses("1")

    eventually(lambda: site.library.labellings.find("slip", labelling.id).labels[0].product_id == right)


def test_a_bad_product_list_names_each_row_and_a_good_one_can_be_searched(site, visit):
    user = visit(f"{site.web.base_url}#/lists/products")

    user.uploads("Import CSV or XLSX", {"list.csv": b"id;name\n007;Tea\n4.6E+12;Jam\n4.7E+12;Oil\n"})
    expect(user.page.locator("dialog li")).to_contain_text(["row 3", "row 4"])
    user.clicks("Close")
    user.uploads("Import CSV or XLSX", {"list.csv": "id;name\n007;Tea\n0044000031114;Crème brûlée\n".encode()})
    user.sees("2 products", ".heading")

    for query, name in (("BRULEE cr", "Crème brûlée"), ("007", "Tea"), ("00044000031114", "Crème brûlée")):
        user.page.get_by_label("Search products").fill(query)
        expect(user.page.locator(".product h3")).to_have_text([name])
