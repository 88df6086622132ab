"""Hypothesis strategies that the readers' property tests share."""

import copy
import unicodedata

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)

_words = st.text(st.sampled_from("abcXYZ0189éßЧай店&<>\"',;|=+-@#:%_"), min_size=1, max_size=6)
texts = st.lists(_words, min_size=1, max_size=3).map(lambda words: unicodedata.normalize("NFC", " ".join(words)))
"""As they stand once tidied, with whatever needs escaping somewhere."""
product_ids = st.one_of(
    texts.map("p{}".format), st.from_regex(r"0[0-9]{2,4}", fullmatch=True), st.just("0044000031114")
)

_oddities = st.sampled_from(
    [None, True, -1, 0, 0.5, 1e30, 10**400, float("nan"), float("inf"), "", "x", "\ud800", "\0", "-1", "../x"]
)
_junk = st.one_of(_oddities, st.lists(_oddities, max_size=4), st.dictionaries(st.sampled_from("ax"), _oddities))


@st.composite
def altered(draw, document):
    """The document with one part, at any depth, missing or of another kind."""
    document = copy.deepcopy(document)
    parent, key = draw(st.sampled_from(list(_places(document))))
    if draw(st.integers(0, 4)):
        parent[key] = draw(_junk)
    else:
        del parent[key]
    return document


@st.composite
def damaged(draw, content):
    """The bytes with a stretch cut out, or replaced."""
    start = draw(st.sampled_from(range(len(content))))
    end = start + draw(st.sampled_from([0, 1, 1, 2, 5, len(content)]))
    marks = st.sampled_from([b'"', b"\n", b"\0", b",", b"-", b"<", b"[", b":", b"e999", b"nan", b"*", b"\xff"])
    return content[:start] + draw(st.binary(max_size=3) | marks) + content[end:]


def _places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from _places(node[key])
