"""XML elements that remember their file and line, so that every message can point at one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

from simrobot.errors import IncompatibleModelError
from simrobot.importer import limits

_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)


@dataclass(eq=False)
class Element:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list[Element] = field(default_factory=list)
    text: str = ""
    source: str = ""
    line: int = 0

    def get(self, name: str, default: str = "") -> str:
        return self.attributes.get(name, default)

    def all(self, *tags: str) -> list[Element]:
        """The descendants along this path of tags."""
        found = [self]
        for tag in tags:
            found = [child for parent in found for child in parent.children if child.tag == tag]
        return found

    def walk(self) -> Iterator[Element]:
        """This element and all below it, in the file's order."""
        stack = [self]
        while stack:
            element = stack.pop()
            yield element
            stack += reversed(element.children)

    def number(self, name: str, default: float = 0) -> float:
        try:
            return float(self.get(name) or default)
        except ValueError:
            raise self.fault(f"its {name} is {self.get(name)[:80]!r}; write one number, such as 0.5.") from None

    @property
    def place(self) -> str:
        name = f" name={self.get('name')[:200]!r}" if self.get("name") else ""
        return f"{self.source}, line {self.line}, <{self.tag[:80]}{name}>"

    def fault(self, message: str) -> IncompatibleModelError:
        return IncompatibleModelError(f"{self.place}: {message}")


def parse(data: bytes, source: str) -> Element:
    """Read XML as leniently as MuJoCo does, which allows `--` in comments and anything blank before `<?xml`."""
    data = _COMMENT.sub(lambda comment: b"\n" * comment[0].count(b"\n"), data)
    text = data.lstrip()
    skipped = data.count(b"\n", 0, len(data) - len(text))
    parser = expat.ParserCreate()
    stack = [Element("")]
    count = 0
    pieces: list[list[str]] = [[]]

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        count += 1
        limits.require(count, limits.MAX_ELEMENTS, source, "elements")
        limits.require(len(stack), limits.MAX_DEPTH, source, "levels of nesting")
        element = Element(tag, attributes, source=source, line=parser.CurrentLineNumber + skipped)
        stack[-1].children.append(element)
        stack.append(element)
        pieces.append([])

    def end(_: str) -> None:
        stack.pop().text = "".join(pieces.pop()).strip()

    def declaration(name: str, *_: object) -> None:
        raise IncompatibleModelError(
            f"{source}, line {parser.CurrentLineNumber + skipped}: the DOCTYPE declares {name[:80]!r}, and XML "
            "entities and attribute defaults are not read; write the values out and delete the DOCTYPE."
        )

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = lambda piece: pieces[-1].append(piece)
    parser.EntityDeclHandler = parser.AttlistDeclHandler = declaration
    try:
        parser.Parse(text, True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        # After the top element, a NUL or a repeated closing tag loses nothing. Another element would be lost.
        if len(stack) == 1 and stack[0].children and not re.search(rb"<\w", text[parser.ErrorByteIndex :]):
            return stack[0].children[0]
        cause = expat.ErrorString(error.code) if isinstance(error, expat.ExpatError) else error
        raise IncompatibleModelError(
            f"{source}, line {parser.ErrorLineNumber + skipped}: not readable as XML ({cause}); "
            "correct that line, and save the file as UTF-8."
        ) from None
    return stack[0].children[0]


class Writer:
    """Writes XML for MuJoCo. No two elements share a line number, so its messages can be traced to their source."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._lines: list[Element] = []

    def write(self, root: Element) -> str:
        text = ["\n" * len(self._lines)]

        def add(element: Element) -> None:
            self._lines.append(element)
            attributes = "".join(f" {key}={quoteattr(value)}" for key, value in element.attributes.items())
            text.append(f"<{element.tag}{attributes}>\n")
            for child in element.children:
                add(child)
            text.append(f"</{element.tag}>")

        add(root)
        return "".join(text)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn MuJoCo's refusal of a model into one message that names the user's own file and line."""
        try:
            yield
        except ValueError as error:
            cause = re.sub(r"(XML )?Error: |, id -?\d+|, line \d+", "", str(error)).strip().replace("\n", "; ")
            place = next((element.place for element in self._blamed(str(error)) if element.source), self._source)
            raise IncompatibleModelError(f"{place}: MuJoCo refuses this ({cause[:1000]}); correct it there.") from None

    def _blamed(self, error: str) -> Iterator[Element]:
        for line in map(int, re.findall(r", line (\d+)", error)):
            yield from self._lines[line - 1 : line]
        # Of URDF, MuJoCo keeps names but no lines. A link and a joint may share a name.
        for name in re.findall(r"Element name '(.+)', id", error):
            named = [e for e in self._lines if name in (e.get("name"), e.get("filename").rpartition(".")[0])]
            yield from sorted(named, key=lambda element: (element.tag == "joint") != ("joint" in error))
