"""The manual's links lead somewhere, and its tables keep up with the code."""

import re

from portfarm.lanes import LANES
from support.command_line import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_page_and_a_heading():
    dead = []
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                dead.append(f"{page.name}: {name}#{anchor}")
    assert dead == []


def test_every_lane_says_what_it_has_run_on():
    first_table = (REPOSITORY / "docs/lanes.md").read_text().partition("\n## ")[0]
    assert set(re.findall(r"(?m)^\| `([\w-]+)`", first_table)) == set(LANES)
