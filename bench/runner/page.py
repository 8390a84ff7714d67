"""docs/performance.md: a topic's section stands between two comments, and the rest is left as it is."""

import os
import re
import textwrap
from pathlib import Path

from .section import Section, Table


def hardware() -> str:
    facts = dict(re.findall(r"^(.+?)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    name = facts.get("model name", os.uname().machine)
    family = f" (family {facts['cpu family']}, model {facts['model']})" if "cpu family" in facts else ""
    virtual = " in a virtual machine" if "hypervisor" in facts.get("flags", "") else ""
    return f"{len(os.sched_getaffinity(0))} processors of an {name}{family}{virtual}, under Linux"


def write(page: Path, topic: str, section: Section) -> None:
    """A topic that the page has no place for yet goes at its end."""
    paragraphs = [f"## {section.title}"]
    for part in section.parts:
        if isinstance(part, str):
            paragraphs.append(textwrap.dedent(part).strip())
        elif isinstance(part, Table):
            paragraphs.append(part.markdown())
        else:
            picture = f"charts/{part.name}.svg"
            (page.parent / picture).parent.mkdir(exist_ok=True)
            (page.parent / picture).write_text(part.svg())
            paragraphs.append(f"![{part.title}]({picture})")
    paragraphs.append(f"Measured by `bench/run.py {topic}` on {hardware()}.")

    opening, closing = f"<!-- {topic} -->\n", f"<!-- end of {topic} -->\n"
    before, found, rest = page.read_text().partition(opening)
    body = "\n\n".join(paragraphs) + "\n"
    page.write_text(before + ("" if found else "\n") + opening + body + closing + rest.partition(closing)[2])
