import pytest

from lisa_studio.jobs.training.api import train
from tests import toys


@pytest.fixture(scope="session")
def flags(tmp_path_factory):
    """Sixteen images, of which `flag_detector` was given the first ten."""
    return toys.label_set(tmp_path_factory.mktemp("flags"), 16)


@pytest.fixture(scope="session")
def flag_detector(flags):
    return train(type(flags)(flags.images[:10], flags.classes), settings=toys.QUICK)
