import pytest

from lisa_studio.project import Project
from tests.formats.examples import picture


@pytest.fixture
def project(tmp_path):
    """Three images with the ids 1, 2 and 3, and the class "cat"."""
    for number in (1, 2, 10):
        picture(tmp_path / "photos" / f"{number}.png", seed=number)
    with Project.open(tmp_path / "photos") as project:
        project.classes.add("cat")
        yield project
