"""Print this environment as a file like environment.yml, with every package at its exact version and build."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    packages = [json.loads(path.read_text()) for path in sorted(Path(sys.prefix, "conda-meta").glob("*.json"))]
    head, rest = Path("environment.yml").read_text().split("dependencies:\n")
    print(f"# Written by `make lock`. To use it: make env SPEC=environment-linux-64.lock.yml\n{head}dependencies:")
    for package in packages:
        print(f"  - {package['name']}={package['version']}={package['build']}")
    print(rest[rest.index("  - pip:\n") :], end="")
