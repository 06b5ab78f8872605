"""The pages of the manual, in a clone or where they are installed."""

import re

FENCE = re.compile(r"^(?P<indent> *)```(?P<language>\w*)\n(?P<text>.*?)^ *```$", re.M | re.S)


def pages_in(root):
    return [root / "README.md", *sorted(root.glob("docs/*.md"))]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(root):
    broken = []
    for page in [*pages_in(root), root / "CHANGELOG.md"]:
        prose = re.sub(r"`[^`]*`", "", FENCE.sub("", page.read_text()))
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {link}")
    return broken
