"""Kernels take other paths on other processors, which numba can be told to compile for."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from lisa_studio import Detector
from lisa_studio.bundled import SAMPLE_DATA
from lisa_studio.engine.simd import PAIRED_PRODUCTS

PHOTO = SAMPLE_DATA / "scenes" / "66.jpg"
DETECT = """
import json, sys
from lisa_studio import Detector
print(json.dumps([(*found.box, found.score) for found in Detector.load("face").detect(sys.argv[1])]))
"""


@pytest.mark.skipif(not PAIRED_PRODUCTS, reason="needs a processor that can stand in for lesser ones")
@pytest.mark.parametrize(("name", "features"), [("x86-64", "+sse2"), ("x86-64", "+avx2,+fma")])
def test_lesser_processors_find_the_same(name, features):
    variables = os.environ | {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    printed = subprocess.check_output([sys.executable, "-c", DETECT, PHOTO], env=variables)
    expected = [(*found.box, found.score) for found in Detector.load("face").detect(PHOTO)]
    assert expected
    assert np.array(json.loads(printed)) == pytest.approx(np.array(expected), abs=0.05)
