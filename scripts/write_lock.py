"""Write this environment as a file like environment.yml, with every package at its exact version and build."""

import json
import sys
from pathlib import Path

from photocontext.core.files import write_file

LOCK = Path("environment-linux-64.lock.yml")

if __name__ == "__main__":
    packages = [json.loads(path.read_text()) for path in sorted(Path(sys.prefix, "conda-meta").glob("*.json"))]
    head, rest = Path("environment.yml").read_text().split("dependencies:\n")
    lines = [f"# Written by `make lock`. To use it: make env SPEC={LOCK}", f"{head}dependencies:"]
    lines += [f"  - {package['name']}={package['version']}={package['build']}" for package in packages]
    write_file(LOCK, "\n".join([*lines, rest[rest.index("  - pip:\n") :]]))
