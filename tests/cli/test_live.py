import pytest
from typer.testing import CliRunner

from lisa_studio.cli.app import app
from lisa_studio.errors import UserError
from lisa_studio.gui.requests import RunLive


@pytest.fixture
def requests(monkeypatch):
    requests = []
    monkeypatch.setattr("lisa_studio.gui.app.run", lambda request: requests.append(request) or 0)
    return requests


def test_by_default_the_face_model_watches_the_first_camera(requests, tmp_path):
    for arguments in ([], ["face", "--source", str(tmp_path)]):
        assert CliRunner().invoke(app, ["live", *arguments]).exit_code == 0
    assert requests == [RunLive("face", "camera"), RunLive("face", str(tmp_path))]


@pytest.mark.parametrize("arguments", [["absent.lisa"], ["--source", "absent.mp4"]])
def test_a_mistyped_name_opens_no_window(requests, arguments):
    with pytest.raises(UserError, match=arguments[-1]):
        CliRunner().invoke(app, ["live", *arguments], catch_exceptions=False)
    assert requests == []
