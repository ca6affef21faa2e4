import pytest

from lisa_studio import Detector, UserError
from lisa_studio.jobs.detection.batch import DetectionBatch
from lisa_studio.jobs.detection.scanning import ScanOptions
from tests.random_models import random_model


def test_options_are_checked_without_a_scan_which_might_compile_before_any_progress_is_shown(monkeypatch):
    detector = Detector(random_model(1))
    monkeypatch.setattr(detector, "scan", lambda *_, **__: pytest.fail("scanned"))
    DetectionBatch(detector, [], ScanOptions(20, 50))
    with pytest.raises(UserError, match="swap them"):
        DetectionBatch(detector, [], ScanOptions(50, 20))
