"""Pastes the recommended fix into a shell, in a throw-away build, and sees whether it mends the environment."""

import shutil
import sys
from pathlib import Path

import layouts
from real_run import run_on_linux, user_variables
from recipe import Environment
from report import Json, check, faults, summary
from tools import capture, installer_variables, step

PASSED, FAILED, NOT_APPLICABLE = "passed", "failed", "not applicable here"
OTHER_PLACES = ("index", "extra_index", "find_links")


def texts(fix: Json) -> list[str]:
    return [command["text"] for command in fix.get("commands", [])]


def obstacle(steps: list[Json]) -> str:
    for each in steps:
        options, installer = each.get("options", {}), each.get("installer") or each.get("tool")
        if each["kind"] == "system":
            return "it changes the system"
        if any(place in options for place in OTHER_PLACES) or options.get("channel", "conda-forge") != "conda-forge":
            return "it needs another index"
        if any(package["name"].startswith("tensorrt") for package in each.get("packages", [])):
            return "its wheel is fetched from NVIDIA's index"
        if installer not in (None, "pip") and not shutil.which(installer):
            return f"{installer} is not installed"
    return ""


def shell_variables(program: Path, environment: Environment) -> dict[str, str]:
    """Nothing is activated. A bare `pip` or `python` reaches a decoy, and so spares the developer's own Python."""
    decoy = environment.records / "decoy"
    variables = {**installer_variables(environment.work), **user_variables(environment)}
    step([sys.executable, "-m", "venv", decoy], variables, environment.work)
    (decoy / "bin" / "gputriage").symlink_to(program)
    return {**variables, "PATH": f"{decoy / 'bin'}:{variables['PATH']}", "PIP_NO_CACHE_DIR": "1"}


def paste(commands: list[str], variables: dict[str, str], folder: Path) -> tuple[str, dict[str, str]]:
    """Why the commands failed, if they did, and the variables that they left exported."""
    script = "\n".join([*commands, 'env -0 >"$0"'])
    status, output = capture(["nice", "sh", "-ec", script, folder / "exported"], variables, folder)
    if status != 0:
        return f"exit status {status}: {' '.join(output.split())[-300:]}", variables
    return "", dict(entry.split("=", 1) for entry in (folder / "exported").read_text().split("\0") if entry)


def try_in(program: Path, environment: Environment) -> tuple[str, list[str]]:
    variables, folder = shell_variables(program, environment), environment.records
    found = faults(check(program, environment, variables))
    if not found:
        return FAILED, ["the check passes before the fix"]
    fix = (found[0].get("fixes") or [{}])[0]
    commands, verify = texts(fix), texts(found[0].get("verify") or {})
    if not commands:
        return FAILED, ["the first fix has no commands"]
    if reason := obstacle(fix["steps"]):
        return NOT_APPLICABLE, [f"{reason}: {'; '.join(commands)}"]
    reasons = []
    if verify and not paste(verify, variables, folder)[0]:
        reasons.append(f"the verify command passes before the fix: {'; '.join(verify)}")
    failure, variables = paste(commands, variables, folder)
    if failure:
        reasons.append(f"the commands fail with {failure}")
    else:
        if not (outcome := run_on_linux(environment, variables)).worked:
            reasons.append(f"the snippet still fails: {outcome.error_line('')}")
        if verify and (failure := paste(verify, variables, folder)[0]):
            reasons.append(f"the verify command then fails with {failure}")
        reasons += [f"the recheck has {summary(fault)}" for fault in faults(check(program, environment, variables))]
    return (FAILED, [f"pasted: {'; '.join(commands)}", *reasons]) if reasons else (PASSED, [])


def try_fix(program: Path, original: Environment) -> tuple[str, list[str]]:
    # A rebuild, because a copy would keep absolute paths into the original.
    environment = Environment(original.recipe, original.work / ".fix" / original.recipe.name, original.work)
    layouts.remove(environment)
    try:
        layouts.build(environment)
        return try_in(program, environment)
    finally:
        layouts.remove(environment)
