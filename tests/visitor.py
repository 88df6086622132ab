"""A person at a browser."""

from playwright.sync_api import expect

PATIENCE_MS = 120_000
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}

# Counts keystrokes, and notes the text of the canvas's latest painting, which is where codes are read from.
_WATCH = """
window.keystrokes = 0;
addEventListener("keydown", () => keystrokes++, true);
const { scale, fillText } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.scale = function (...all) { window.painted = []; scale.apply(this, all); };
CanvasRenderingContext2D.prototype.fillText = function (...all) { painted.push(all); fillText.apply(this, all); };
"""


class Visitor:
    def __init__(self, browser, address, author="tester", **options):
        self._address, self._faults = str(address), []
        self._context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}} | options)
        self._context.set_default_timeout(PATIENCE_MS)
        self._context.add_init_script(_WATCH + f"localStorage.setItem('shelfsight.author', {author!r});" * bool(author))
        self.page = self._context.new_page()
        self.page.on("pageerror", lambda error: self._faults.append(error))
        self.page.on("response", lambda response: response.status >= 500 and self._faults.append(response))
        home = "/".join(self._address.split("/")[:3])
        self.page.on("request", lambda request: request.url.startswith(home) or self._faults.append(request))
        self.page.goto(self._address)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._context.close()
        assert not self._faults

    def sees(self, text, within="body"):
        expect(self.page.locator(within)).to_contain_text(text)

    def clicks(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).click()

    def opens(self, screen):
        self.page.locator("#sidebar nav").get_by_role("link", name=screen).click()

    def presses(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def uploads(self, label, files):
        payloads = [{"name": name, "mimeType": "image/jpeg", "buffer": content} for name, content in files.items()]
        self.page.get_by_label(label).set_input_files(payloads)

    def on_screen(self, x, y):
        """Where a point of the photo is in the window."""
        photo = self.page.locator(".stage > img[style*=transform]")
        area, width = photo.bounding_box(), photo.evaluate("image => image.offsetWidth")
        return area["x"] + x * area["width"] / width, area["y"] + y * area["width"] / width

    def picks(self, box):
        self.page.mouse.click(*self.on_screen((box[0] + box[2]) / 2, (box[1] + box[3]) / 2))

    def drags(self, start, end):
        self.page.mouse.move(*self.on_screen(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(*end), steps=3)
        self.page.mouse.up()

    def reads_code(self, box):
        """The code that is painted in a box's corner."""
        painted = self.page.evaluate("new Promise((resolve) => requestAnimationFrame(() => resolve(painted)))")
        canvas, (left, top) = self.page.locator(".stage canvas").bounding_box(), self.on_screen(*box[:2])
        codes = [(text, x - 3, y - 11) for text, x, y, _ in painted if text.isupper() and len(text) <= 3]
        return min(codes, key=lambda one: abs(canvas["x"] + one[1] - left) + abs(canvas["y"] + one[2] - top))[0].lower()
