#!/usr/bin/env python3
"""Copies the licence of each conda package that has a library in a bundle. Usage: conda_licenses.py ENVIRONMENT BUNDLE"""

import json
import shutil
import sys
from pathlib import Path


def main(environment: Path, bundle: Path) -> None:
    bundled = {"lib/" + path.name for path in (bundle / "lib").iterdir()}
    for record in (environment / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text(encoding="utf-8"))
        if bundled.isdisjoint(package["files"]):
            continue
        folder = bundle / "licenses" / f"{package['name']}-{package['version']}"
        texts = Path(package["extracted_package_dir"]) / "info" / "licenses"
        folder.mkdir()
        (folder / "SPDX").write_text(package.get("license", "") + "\n", encoding="utf-8")
        if texts.is_dir():
            shutil.copytree(texts, folder, dirs_exist_ok=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
