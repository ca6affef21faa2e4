"""Installs each peer on first use, in the user's cache folder."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.processes import run

CACHE = user_cache_path("lisa-studio-benchmarks")


def opencv4() -> Path:
    """The last OpenCV whose main package has the cascade detector, as its makers build it."""

    def install(folder: Path) -> None:
        run(sys.executable, "-m", "venv", folder)
        run(folder / "bin/python", "-m", "pip", "install", "opencv-python-headless<5")

    return _environment("opencv4", install)


def opencv3() -> Path:
    """The last OpenCV with `opencv_traincascade`. It also holds the ready-made cascades."""
    return _conda_environment("opencv3", "opencv=3.4")


def dlib() -> Path:
    return _conda_environment("dlib", "python=3.11", "dlib=*=cpu*", "numpy")


def _conda_environment(name: str, *packages: str) -> Path:
    def install(folder: Path) -> None:
        if not shutil.which("micromamba"):
            sys.exit(f"{name} comes from conda-forge: install micromamba and put it on PATH.")
        run("micromamba", "create", "--yes", "--prefix", folder, "--channel", "conda-forge", *packages)

    return _environment(name, install)


def _environment(name: str, install: Callable[[Path], None]) -> Path:
    folder = CACHE / name
    finished = folder / "installed"
    if not finished.exists():
        print(f"Installing {name} in {folder}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        install(folder)
        finished.touch()
    return folder
