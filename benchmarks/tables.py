"""`python benchmarks/tables.py` puts each benchmark's last figures into docs/performance.md.

A topic's table is the one under the line `<!-- bench(TOPIC) -->`.
"""

import re
import sys
from pathlib import Path

from report import TABLES

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"

page = PAGE.read_text(encoding="utf-8")
for table in sorted(TABLES.glob("*.md")):
    mark = f"<!-- bench({table.stem}) -->\n"
    old = re.search(re.escape(mark) + r"(\n?\|.*\n)*", page)
    if not old:
        sys.exit(f"{PAGE.name} has no place for {table.name}; add the line {mark}")
    page = page.replace(old[0], f"{mark}\n{table.read_text(encoding='utf-8')}")
    print(f"Took {table}")
PAGE.write_text(page, encoding="utf-8")
