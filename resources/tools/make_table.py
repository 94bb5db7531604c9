#!/usr/bin/env python3
"""Prints one of the generated tables in resources/tables."""

import argparse
import re
import subprocess
from collections import defaultdict
from pathlib import Path

CHIP_CAPABILITIES = {
    "GK10[467]": 30, "GK11.|GK180|GK208": 35, "GK210": 37, "GM10.": 50, "GM20.": 52, "GP100": 60, "GP10[2-8]": 61,
    "GV100": 70, "TU1..": 75, "GA100": 80, "GA10[2-7]": 86, "AD10.": 89, "GH100": 90, "GB10[02]": 100,
    "GB11[02]": 103, "GB20[2-7]": 120, "GB20B": 121,
}
# Import libraries of DLLs that Windows itself does not ship.
NOT_WINDOWS = re.compile(
    r"api-|ext-|msvc[pr]\d|vcruntime|vcomp|concrt|vccorlib|mfc\d|atl\d|ucrtbased|d3dx|d3dcompiler_(?!47)|d3dcsx|"
    r"xinput1_[123]|xaudio2_[0-7]|x3daudio|xapofx|xactengine|opencl|vulkan|openal|zlib|wine|wpcap|nv|lib|msvcrtd"
)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def with_supported_gpus(devices: dict[str, tuple[int, str]], readme: str) -> dict[str, tuple[int, str]]:
    """pci.ids names no chip for some laptop GPUs. NVIDIA gives each chip a block of 128 ids, so their neighbours tell it."""
    blocks = {int(device, 16) >> 7: capability for device, (capability, _) in devices.items()}
    supported = {device.lower(): (blocks[int(device, 16) >> 7], name)
                 for name, device in re.findall(r"^\| (?:NVIDIA )?(.+?) +\| ([0-9A-F]{4})\b", readme, re.MULTILINE) if int(device, 16) >> 7 in blocks}
    return supported | devices


def pci_devices(paths: list[Path]) -> None:
    """From pci.ids, and the README.md of NVIDIA's open-gpu-kernel-modules."""
    text = paths[0].read_text(encoding="utf-8")
    version = re.findall(r"Version: (\S+)", text)[0]
    print(f"# From pci.ids {version} by the PCI ID Project (BSD-3-Clause), vendor 10de; chips mapped to capabilities.")
    print("# Ids for which it names no chip are from the list of GPUs in NVIDIA's open-gpu-kernel-modules.")
    print("# device id\tcapability\tname")
    vendor = re.split(r"\n(?=[0-9a-f]{4}  )", text.split("\n10de  ")[1])[0]
    devices = {device: (capability, name) for device, chip, name in re.findall(r"^\t([0-9a-f]{4})  (\w+) \[(.+)\]$", vendor, re.MULTILINE)
               for pattern, capability in CHIP_CAPABILITIES.items() if re.match(pattern, chip)}
    for device, row in sorted(with_supported_gpus(devices, paths[1].read_text(encoding="utf-8")).items()):
        print(device, *row, sep="\t")


def cuda_symbols(paths: list[Path]) -> None:
    """From cudaTypedefs.h, then one libcudart per release, oldest first, each in a folder named for its release."""
    births: dict[str, str] = {}
    for name, number in re.findall(r"\*PFN_(cu\w+?)_v(\d{4,})\)", paths[0].read_text(encoding="utf-8")):
        release = f"{int(number) // 1000}.{int(number) % 1000 // 10}"
        births[name] = min(births.get(name, release), release, key=float)
    previous = "0"
    for library in paths[1:]:
        release = library.parent.name
        for name in re.findall(r" T (_*cuda\w+)", output_of("nm", "-D", library)):
            # A function from a release that was not compared is dated by its twin in the driver.
            twin = births.get(name.replace("cuda", "cu", 1), release)
            births.setdefault(name, twin if float(previous) < float(twin) < float(release) else release)
        previous = release
    by_release = defaultdict(list)
    for name, release in sorted(births.items()):
        if float(release) >= 10 and not name.endswith(("_ptsz", "_ptds")):
            by_release[release].append(name)
    print("# Driver functions from NVIDIA's cudaTypedefs.h; runtime functions from the exports of each libcudart.")
    print("# Compared releases: " + " ".join(library.parent.name for library in paths[1:]))
    print("# release\tfunctions that it introduced")
    for release in sorted(by_release, key=float):
        print(release, " ".join(by_release[release]), sep="\t")


def windows_dlls(paths: list[Path]) -> None:
    """From MinGW-w64's folder of import libraries and Wine's folder of DLLs."""
    names = {path.name for path in paths[1].iterdir() if path.suffix in (".dll", ".drv", ".sys")}
    for library in paths[0].glob("lib*.a"):
        names.update(output_of("x86_64-w64-mingw32-dlltool", "-I", library).split())
    kept = sorted({name.lower() for name in names if not NOT_WINDOWS.match(name.lower())})
    print("# Names of Windows' own DLLs, from MinGW-w64's import libraries and Wine 8's file names.")
    for start in range(0, len(kept), 8):
        print(" ".join(kept[start:start + 8]))


def main() -> None:
    makers = {maker.__name__: maker for maker in (pci_devices, cuda_symbols, windows_dlls)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
                                     epilog="\n".join(f"{name}: {maker.__doc__}" for name, maker in makers.items()))
    parser.add_argument("table", choices=makers)
    parser.add_argument("inputs", nargs="*", type=Path)
    arguments = parser.parse_args()
    makers[arguments.table](arguments.inputs)


if __name__ == "__main__":
    main()
