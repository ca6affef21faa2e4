from types import SimpleNamespace

import pytest

from lisa_studio import export_model
from lisa_studio.engine.verifier import network
from tests.c_programs import RUNTIME_SOURCES, STRICT, binding_of, run, varied_detector

MODELS = 16


@pytest.fixture(autouse=True)
def unquantised(monkeypatch):
    """The runtime's network is in floats. With the engine's in floats too, the two must agree closely."""
    monkeypatch.setattr(network, "PAIRED_PRODUCTS", False)


@pytest.fixture(scope="session")
def runtime_object(tmp_path_factory):
    path = tmp_path_factory.mktemp("runtime") / "lisa.o"
    run("cc", *STRICT, "-O2", "-fPIC", "-r", "-nostdlib", *RUNTIME_SOURCES, "-o", path)
    return path


@pytest.fixture
def runtime_of(runtime_object, tmp_path):
    """Builds one more detector's runtime."""

    def build(detector, **options):
        symbol = export_model(detector, tmp_path)
        library = tmp_path / "library.so"
        run("cc", "-shared", "-fPIC", runtime_object, tmp_path / f"{symbol}.c", "-lm", "-o", library)
        return binding_of(tmp_path, symbol).RuntimeDetector(library=library, **options)

    return build


@pytest.fixture(scope="session")
def exports(tmp_path_factory, runtime_object):
    """Random models by their seeds, all linked into one library."""
    root = tmp_path_factory.mktemp("exports")
    made = []
    for seed in range(MODELS):
        detector = varied_detector(seed)
        folder = root / str(seed)
        symbol = export_model(detector, folder, str(seed))
        tables = folder / f"{symbol}.c"
        runtime = binding_of(folder, symbol).RuntimeDetector
        made.append(SimpleNamespace(detector=detector, folder=folder, tables=tables, runtime=runtime))
    library = root / "all.so"
    run("cc", *STRICT, "-shared", "-fPIC", runtime_object, *(each.tables for each in made), "-lm", "-o", library)
    for each in made:
        each.library = library
    return made
