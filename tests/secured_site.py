"""An installation that asks for tokens, with two stores of the company acme."""

from types import SimpleNamespace

from entrances import knock
from installation import Live
from scenes import Scene, at, families
from servers.process import eventually, free_port

from shelfsight.core.grants import Grant, Role
from shelfsight.core.names import Address
from shelfsight.core.settings import Settings
from shelfsight.ingest.upload import take_upload
from shelfsight.records.frames import FrameRef
from shelfsight.records.labellings import Subject
from shelfsight.records.tokens import Tokens


class SecuredSite(Live):
    def __init__(self, folder, studio=None, **access):
        studio = studio or {"url": f"http://127.0.0.1:{free_port()}", "token": "unused", "company": "acme"}
        access = {"require_tokens": True} | access
        super().__init__(Settings(data_dir=folder, listen="127.0.0.1:0", access=access, label_studio=studio))
        self.tokens = Tokens(self.system.blobs, self.system.clock)

    def issue(self, **grants):
        """Each is a role, a company and any stores. Returns the tokens once both servers know them."""
        secrets = {
            name: self.tokens.create(Grant(Role(role), name, company, tuple(stores)))[1]
            for name, (role, company, *stores) in grants.items()
        }
        self.await_token([*secrets.values()][-1])
        return SimpleNamespace(**secrets)

    def await_token(self, secret, *, works=True):
        for name in ("GetShelf", "GET /api/session"):
            eventually(lambda name=name: (knock(self, name, {}, secret)[0] != 401) == works)

    def fill_store(self, store):
        """A sold-out product, a range that nobody has named, and a wrong label: something for every list."""
        scene, camera = Scene(), Address("acme", store, "cam")
        known = [one.product_id for family in families()[:-1] for one in family]
        labels = scene.labels(only=known)
        kept = labels[-1].product_id
        # Another mistake in each store, or they would vouch for each other.
        mistaken = sorted({one.product_id for one in labels} - {kept})[len(store) % 2]
        next(one for one in labels if one.product_id == mistaken).product_id = kept
        gone = next(slot.product for slot in scene.bay.slots if slot.product.product_id in set(known) - {kept})
        for hour in range(4):
            photo = scene.photo()
            frame = FrameRef.parse(camera, take_upload(self.library, self.system.clock, camera, "", photo, at(hour)).id)
            self.settle()
            if hour == 0:
                subject = Subject("acme", photo, "a.jpg", frame)
                labelling = self.library.labellings.submit(subject, labels, "seed", complete=False, replacing=0)
            if hour == 1:
                scene.sell_out(gone)
        return SimpleNamespace(
            company="acme",
            store=store,
            camera=str(camera),
            photo=photo,
            frame_id=frame.id,
            product_id=kept,
            labelling_id=labelling.id,
            label_id=labelling.labels[0].id,
            finding_id=self.system.query.tasks.open("acme", store)[0].id,
        )
