"""Reads a report's markup as a tree, and its tables as dicts."""

import re
import xml.etree.ElementTree as ET
from html.parser import HTMLParser

WITHOUT_END_TAG = {"br", "input", "meta", "wbr"}


class TreeParser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.builder = ET.TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.builder.start(tag, {name: value or "" for name, value in attrs})
        if tag in WITHOUT_END_TAG:
            self.handle_endtag(tag)

    def handle_endtag(self, tag):
        assert self.builder.end(tag).tag == tag

    def handle_data(self, data):
        self.builder.data(data)


def read_page(path):
    parser = TreeParser()
    parser.feed(path.read_text(encoding="utf-8"))
    return parser.builder.close()


def text_in(element):
    return "".join(element.itertext())


def text_of(page, path):
    """The text of the first match, at any depth."""
    return text_in(page.find(f".//{path}"))


def figure(text):
    """The first number in a text such as "31.5 dB"."""
    return float(re.search(r"-?[\d.]+", text)[0])


def tiles_of(page):
    return {it.findtext("dt"): it.findtext("dd/b") for it in page.find(".//dl[@class='tiles']")}


def rows_of(page, section):
    """The rows of a section's first table, by the titles of the columns."""
    table = page.find(f".//*[@id='{section}']//table")
    titles = [text_in(cell) for cell in table.find("thead/tr")]
    return [dict(zip(titles, map(text_in, row), strict=True)) for row in table.find("tbody")]
