#!/usr/bin/env python3
"""Breaks real programs by one upgrade among harmless ones, and sees whether `run` names it and its way back works.

Usage: upgrades.py GPUTRIAGE [PACKAGE...]
It needs uv, micromamba and a Python 3.11 with venv. Each case is judged with a remembered run and without.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROGRAM = os.path.abspath(sys.argv[1])
HARMLESS = {"six": ("1.15.0", "1.16.0"), "idna": ("3.6", "3.10"), "tqdm": ("4.65.0", "4.66.5"), "tabulate": ("0.8.10", "0.9.0"),
            "toolz": ("0.11.2", "0.12.1")}
# The tool, the package with its old and new version, what else is installed, and the program.
CASES = [
    ("pip", "click", "8.0.4", "8.1.7", "", "import click; click.get_os_args()"),
    ("conda", "packaging", "21.3", "23.2", "", "from packaging import version; version.parse('nightly')"),
    ("pip", "werkzeug", "2.2.3", "3.0.4", "flask==2.2.2", "import flask"),
    ("pip", "markupsafe", "2.0.1", "2.1.5", "jinja2==2.11.3", "import jinja2"),
    ("conda", "urllib3", "1.26.19", "2.2.3", "", "from urllib3.util import Retry; Retry(method_whitelist=['GET'])"),
    ("pip", "marshmallow", "3.23.1", "4.0.0", "", "from marshmallow import fields; fields.Int(missing=1)"),
    ("uv", "numpy", "1.26.4", "2.1.3", "", "import numpy as np; np.float_(1)"),
    ("uv", "pillow", "9.5.0", "10.4.0", "", "from PIL import Image; Image.ANTIALIAS"),
    ("uv", "pydantic", "1.10.13", "2.9.2", "", "from pydantic import BaseSettings"),
    ("uv", "pyyaml", "5.3.1", "6.0.2", "", "import yaml; yaml.load('a: 1')"),
    ("uv", "pandas", "1.5.3", "2.0.3", "numpy==1.26.4", "import pandas; table = pandas.DataFrame(); table.append(table)"),
    ("uv", "huggingface-hub", "0.25.2", "0.26.2", "", "from huggingface_hub import cached_download"),
    ("uv", "networkx", "2.8.8", "3.0", "", "import networkx; networkx.read_gpickle"),
    ("uv", "sqlalchemy", "1.4.54", "2.0.35", "", "import sqlalchemy; sqlalchemy.create_engine('sqlite://').execute('select 1')"),
    ("uv", "httpx", "0.27.2", "0.28.1", "", "import httpx; httpx.Client(proxies={})"),
    ("conda", "jinja2", "3.0.3", "3.1.4", "", "from jinja2 import contextfunction"),
    ("conda", "pyparsing", "2.4.7", "3.1.4", "", "import pyparsing as pp; pp.operatorPrecedence"),
    ("pip", "pyjwt", "1.7.1", "2.8.0", "", "import jwt; token = jwt.encode({}, 'key'); token.decode()"),
    ("pip", "itsdangerous", "2.0.1", "2.1.2", "", "from itsdangerous import json"),
    ("pip", "lxml", "5.1.0", "5.2.2", "", "import lxml.html.clean"),
    ("pip", "ruamel-yaml", "0.17.21", "0.18.6", "", "from ruamel import yaml; yaml.safe_load('a: 1')"),
    ("uv", "openai", "0.28.1", "1.3.0", "", "import openai; openai.error.RateLimitError"),
    ("uv", "scipy", "1.13.1", "1.14.1", "", "from scipy.integrate import simps"),
    ("uv", "scikit-learn", "1.1.3", "1.2.2", "numpy==1.26.4", "from sklearn.datasets import load_boston"),
    ("uv", "matplotlib", "3.8.4", "3.9.0", "", "import matplotlib.cm as cm; cm.register_cmap"),
    ("uv", "httpx", "0.27.2", "0.28.1", "starlette==0.27.0", "from starlette.testclient import TestClient; TestClient(print)"),
    ("uv", "numpy", "1.26.4", "2.0.2", "pandas==1.5.3", "import pandas"),
    ("uv", "protobuf", "3.20.3", "4.25.3", "tensorboardx==2.4", "import tensorboardX"),
    ("uv", "bcrypt", "4.0.1", "5.0.0", "passlib==1.7.4", "from passlib.hash import bcrypt; bcrypt.hash('word')"),
    ("uv", "shapely", "1.8.5.post1", "2.0.6", "", "from shapely.geometry import MultiPoint; len(MultiPoint([(0, 0)]))")]
MAKE = {"conda": "micromamba create -qy -c conda-forge -p $PWD/env python=3.11", "pip": "python3 -m venv env && env/bin/pip install -q",
        "uv": "uv venv -q -p python3 env && uv pip install -q -p env"}
INSTALL = {"conda": "micromamba install -qy -c conda-forge -p $PWD/env", "pip": "env/bin/pip install -q", "uv": "uv pip install -q -p env"}
JOB = "env/bin/python job.py"


def make_days_old(folder):
    then = time.time() - 3 * 86400
    for path in [folder / "job.py", *folder.glob("env/lib/*/site-packages/*.dist-info")]:
        os.utime(path, (then, then))
    for history in folder.glob("env/conda-meta/history"):
        history.write_text(re.sub("==> .* <==", time.strftime("==> %F %T <==", time.localtime(then)), history.read_text()))


def score(case):
    tool, package, old, new, others, code = case
    with tempfile.TemporaryDirectory() as name:
        def works(script):
            return subprocess.run(["bash", "-ec", script], cwd=name, stdin=subprocess.DEVNULL, capture_output=True, check=False).returncode == 0

        def first_finding(state):
            works(f"XDG_STATE_HOME=$PWD/{state} {PROGRAM} run --json report.json -- {JOB}")
            return (json.loads(Path(name, "report.json").read_text())["findings"] or [{"id": "", "values": {}, "fixes": []}])[0]

        def pins(side):
            return " ".join(f"{each}=={versions[side]}" for each, versions in {**HARMLESS, package: (old, new)}.items())

        Path(name, "job.py").write_text("import six, tqdm\n" + code.replace("; ", "\n") + "\n")
        assert works(f"{MAKE[tool]} {pins(0)} colorama {others}; {JOB}"), f"{package} does not work at first"
        make_days_old(Path(name))
        first_finding("remembered")
        time.sleep(1)
        assert works(f"{INSTALL[tool]} {pins(1)}") and not works(JOB), f"{package} does not break"
        results = []
        for finding in [first_finding("remembered"), first_finding("empty")]:
            fix = "\n".join(command["text"] for each in finding["fixes"][:1] for command in each["commands"])
            named = package in (finding["values"].get("what"), finding["values"].get("required"))
            mended = bool(fix) and (not results or works(f"{INSTALL[tool]} {pins(1)}")) and works(f"{fix}\n{JOB}")
            print(f"{tool:6}{package:16} {finding['id']:26} named: {named}, mended: {mended}  {fix.replace(name, '')}", flush=True)
            results += [named, mended]
        return results


with ThreadPoolExecutor(3) as pool:
    totals = [sum(column) for column in zip(*pool.map(score, [case for case in CASES if case[1] in sys.argv[2:] or not sys.argv[2:]]))]
print("With a remembered run, {} named and {} mended. Without, {} named and {} mended.".format(*totals))
