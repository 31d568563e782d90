"""Run the benchmark: `make bench`, or `python -m tests.benchmarks [--write] [SECTION ...]`.

Each section runs in a process of its own and prints a Markdown table. With --write, the tables
replace those in docs/performance.md. Run it while nothing else runs.
"""

import re
import subprocess
import sys

from tests.benchmarks.timing import DATA, ROOT

SECTIONS = {
    "search": "versus",
    "others": "versus",
    "targets": "scale",
    "width": "scale",
    "machine": "scale",
}

if not (DATA / "reference").is_dir():
    sys.exit("The benchmark needs the real catalogues: set KINREG_TEST_DATA.")
page = ROOT / "docs" / "performance.md"
for section in [name for name in sys.argv[1:] if name != "--write"] or SECTIONS:
    command = [sys.executable, "-m", f"tests.benchmarks.{SECTIONS[section]}", section]
    table = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
    print(table, flush=True)
    if "--write" in sys.argv:
        before, _, after = re.split(f"<!-- /?{section} -->\n", page.read_text(encoding="utf-8"))
        text = f"{before}<!-- {section} -->\n{table}<!-- /{section} -->\n{after}"
        page.write_text(text, encoding="utf-8")
