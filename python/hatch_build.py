"""Puts the dopag program into the wheel, for the platform that GOOS and GOARCH name.

It is built with Go, unless DOPAG_PROGRAM is the path of one that is built already.
"""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

REPOSITORY = Path(__file__).resolve().parent.parent

# The program is static, so one Linux wheel serves glibc and musl. Go sets the oldest macOS.
PLATFORMS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


def output(*command: str) -> str:
    return subprocess.check_output(command, cwd=REPOSITORY, env=os.environ | {"CGO_ENABLED": "0"}, text=True).strip()


class Version(MetadataHookInterface):
    """The latest tag, and the commit if that is a later one."""

    def update(self, metadata: dict[str, Any]) -> None:
        described = "unknown"
        if (REPOSITORY / ".git").exists():
            described = output("git", "describe", "--tags", "--match", "v[0-9]*", "--always", "--long", "--dirty")
        if tagged := re.fullmatch(r"v(.+)-(\d+)-(g.+)", described):
            tag, since, commit = tagged.groups()
            metadata["version"] = tag if since == "0" and "dirty" not in commit else f"{tag}+{since}.{commit}"
        else:
            metadata["version"] = f"0.0.0+g{described}"


class Program(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("go") is None or not (REPOSITORY / "go.mod").exists():
            raise RuntimeError("building dopag needs Go and the whole repository; install a released wheel instead")
        system, processor = output("go", "env", "GOOS", "GOARCH").split()
        name = "dopag.exe" if system == "windows" else "dopag"
        self.scratch = tempfile.TemporaryDirectory()
        program = Path(self.root, "src/dopag/bin", name) if version == "editable" else Path(self.scratch.name, name)
        if built := os.environ.get("DOPAG_PROGRAM"):
            program.parent.mkdir(exist_ok=True)
            shutil.copy(built, program)
        else:
            output("go", "build", "-trimpath", "-ldflags=-s -w", "-o", str(program), "./cmd/dopag")
        build_data["force_include"][str(program)] = f"dopag/bin/{name}"
        build_data["extra_metadata"][str(REPOSITORY / "LICENSE")] = "LICENSE"
        build_data["pure_python"] = False
        if platform := PLATFORMS.get(f"{system}/{processor}"):
            build_data["tag"] = f"py3-none-{platform}"
        else:
            build_data["infer_tag"] = True

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
