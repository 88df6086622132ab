"""A project's labelling configuration, and predictions that fit it."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from xml.etree import ElementTree

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, fromstring

from shelfsight.core.errors import InputError
from shelfsight.core.products import product_key
from shelfsight.core.recognition import Product, Recognition
from shelfsight.v1.records_pb2 import CatalogProduct
from shelfsight.web.shapes import Json


@dataclass(frozen=True)
class Project:
    """`labels` has the project's spelling of each product's key. It is None where each task brings its own labels."""

    control: str
    image: str
    data_key: str
    labels: dict[str, str] | None

    @staticmethod
    def parse(config: str) -> "Project":
        try:
            view = fromstring(config)
        except (ParseError, DefusedXmlException) as error:
            raise InputError("the labelling configuration", f"not valid XML: {error}") from None
        images = {image.get("name"): image.get("value", "") for image in view.iter("Image")}
        control = next((one for one in view.iter("RectangleLabels") if one.get("toName") in images), None)
        if control is None:
            raise InputError("the labelling configuration", "it needs an Image with RectangleLabels")
        spellings = [label.get("alias") or label.get("value", "") for label in control.iter("Label")]
        labels = None if control.get("value") else {product_key(spelling): spelling for spelling in spellings}
        image = control.attrib["toName"]
        return Project(control.get("name", ""), image, images[image].removeprefix("$"), labels)

    def photo_address(self, data: Json) -> str:
        address = data.get(self.data_key)
        if not isinstance(address, str):
            raise InputError("the task", f"its data has no photo under '{self.data_key}'")
        return address

    def prediction(self, recognition: Recognition) -> Json:
        """Its score is the mean confidence, so that Label Studio can offer the least sure photos first."""
        products = recognition.products
        regions = [self._region(number, product, recognition) for number, product in enumerate(products, 1)]
        return {"result": regions, "score": fmean(product.confidence for product in products) if products else 0}

    def _region(self, number: int, product: Product, photo: Recognition) -> Json:
        left, top, right, bottom = product.box
        name = product.product_id
        if name and self.labels is not None:
            name = self.labels.get(product_key(name))
        return {
            "id": f"facing-{number}",
            "type": "rectanglelabels",
            "from_name": self.control,
            "to_name": self.image,
            "original_width": photo.width,
            "original_height": photo.height,
            "score": product.confidence,
            "value": {
                "x": 100 * left / photo.width,
                "y": 100 * top / photo.height,
                "width": 100 * (right - left) / photo.width,
                "height": 100 * (bottom - top) / photo.height,
                "rotation": 0,
                "rectanglelabels": [name] if name else [],
            },
        }


def config_for(products: Iterable[CatalogProduct]) -> str:
    """Labellers see names, and annotations hold ids."""
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Image", name="image", value="$image", zoom="true")
    ElementTree.SubElement(view, "Filter", name="filter", toName="product", hotkey="shift+f", minlength="1")
    control = ElementTree.SubElement(view, "RectangleLabels", name="product", toName="image")
    for product in products:
        named = product.name not in ("", product.product_id)
        shown = {"value": f"{product.name} ({product.product_id})", "alias": product.product_id}
        ElementTree.SubElement(control, "Label", shown if named else {"value": product.product_id})
    ElementTree.indent(view)
    return ElementTree.tostring(view, "unicode")
