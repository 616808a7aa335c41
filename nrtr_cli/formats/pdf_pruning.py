"""Cuts the ties by which copying some pages of a PDF would bring along what the others show."""

import warnings
from collections.abc import Sequence

from pikepdf import Array, Dictionary, Name, Object, Page, Pdf, Stream, parse_content_stream

# Against a tree of fields that holds itself.
_DEEPEST = 50


def isolate(document: Pdf, indices: Sequence[int]) -> None:
    pages = [document.pages[index] for index in indices]
    for page in pages:
        _drop_unused_pictures(page)
    widgets = {
        one.obj.objgen
        for page in pages
        for one in document.acroform.get_widget_annotations_for_page(page)
    }
    for field in document.Root.AcroForm.get(Name.Fields, ()) if document.acroform.exists else ():
        _keep_only(widgets, field)


def _drop_unused_pictures(page: Page) -> None:
    """Pages may share their resources. qpdf prunes them, but not of patterns or after a flaw."""
    page.remove_unreferenced_resources()
    resources = page.Resources = Dictionary(dict(page.resources.items()))
    with warnings.catch_warnings(action="ignore"):
        operands = (operand for step in parse_content_stream(page) for operand in step.operands)
        used = {str(operand) for operand in operands if isinstance(operand, Name)}
    lists = {
        kind: resources[kind]
        for kind in (Name.XObject, Name.Pattern)
        if isinstance(resources.get(kind), Dictionary)
    }
    kept = {
        kind: {name: one for name, one in listed.items() if name in used}
        for kind, listed in lists.items()
    }
    # A form without resources of its own draws with those of its page.
    if not any(
        isinstance(one, Stream) and one.get(Name.Subtype) == Name.Form and Name.Resources not in one
        for listed in kept.values()
        for one in listed.values()
    ):
        for kind, listed in kept.items():
            resources[kind] = Dictionary(listed)


def _keep_only(widgets: set[tuple[int, int]], field: Object, depth: int = 0) -> bool:
    """Whether any of the widgets is in this field; a field comes with all its siblings."""
    if not isinstance(field, Dictionary) or depth > _DEEPEST:
        return False
    if not isinstance(field.get(Name.Kids), Array):
        return field.objgen in widgets
    field.Kids = [kid for kid in field.Kids if _keep_only(widgets, kid, depth + 1)]
    return len(field.Kids) > 0
