"""The PDF, read back with poppler."""

import re
import sys
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import purtree as pt
from purtree._errors import visible
from tests.render import pages

typst = pytest.importorskip("typst")

RIGHT_MARGIN = (210 - 22) / 25.4 * 72  # of A4, in points


def read_back(folder, document, *options):
    with warnings.catch_warnings(action="ignore"):  # This computer may have no Chinese font.
        pt.save(folder / "page.pdf", document)
    return pages.run("pdftotext", *options, "page.pdf", "-", cwd=folder).stdout.decode()


def check_text_stays_text(folder, texts):
    shown = pages.squeezed(read_back(folder, pages.of_texts(*texts), "-raw"))
    for text in texts:
        assert shown.count(pages.squeezed(visible(text))) >= pages.PLACES, text


@pages.needs("pdftotext")
@pytest.mark.parametrize("name", pages.SAMPLES)
def test_no_word_runs_into_the_margin(tmp_path, name):
    boxes = read_back(tmp_path, pages.sample(name), "-bbox")
    assert 300 < max(map(float, re.findall(r'xMax="(.*?)"', boxes))) <= RIGHT_MARGIN + 3


@pages.needs("pdftotext")
def test_awkward_text_stays_text(tmp_path):
    check_text_stays_text(tmp_path, [text for text in pages.TEXTS if text != "色泽"])


@pages.needs("pdftotext")
@settings(max_examples=5)
@given(st.lists(pages.texts.filter(str.isascii), min_size=10, max_size=10))
def test_any_ascii_stays_text(tmp_path, texts):
    check_text_stays_text(tmp_path, texts)


def test_a_glyph_that_no_font_has_gets_a_warning(tmp_path, monkeypatch):
    compiler = typst.Compiler(ignore_system_fonts=True)
    monkeypatch.setattr(typst, "Compiler", lambda: compiler)
    with pytest.warns(UserWarning, match="has '色', '泽', so the PDF") as caught:
        pt.save(tmp_path / "page.pdf", pages.of_texts("größe", "色泽"))
    assert caught[0].filename == __file__
    assert (tmp_path / "page.pdf").read_bytes().startswith(b"%PDF")
    with warnings.catch_warnings(action="error"):
        pt.save(tmp_path / "page.pdf", pages.sample("golf"))


def test_the_same_document_gives_the_same_file(tmp_path):
    for name in ("a.pdf", "b.pdf"):
        pt.save(tmp_path / name, pages.golf())
    assert (tmp_path / "a.pdf").read_bytes() == (tmp_path / "b.pdf").read_bytes()


def test_without_typst_the_message_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "typst", None)
    with pytest.raises(pt.PurtreeError, match="pip install typst"):
        pt.save(tmp_path / "page.pdf", pages.sample("golf"))
    assert list(tmp_path.iterdir()) == []
