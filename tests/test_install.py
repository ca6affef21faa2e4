import os
import subprocess
import sys

import pytest


def python(*arguments, **environment):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, env=os.environ | environment)


def test_a_library_that_opencv_lacks_is_named_with_its_remedy(tmp_path):
    (tmp_path / "cv2.py").write_text("raise ImportError('libGL.so.1: cannot open shared object file')")
    result = python("-m", "lisa_studio", "detect", "face", "a.jpg", "-o", tmp_path / "out", PYTHONPATH=str(tmp_path))
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1
    assert "libGL.so.1" in result.stderr
    assert "apt install" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's cache folder")
def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "__pycache__").write_text("a file, so no folder can be made here")
    script = tmp_path / "double.py"
    script.write_text("from lisa_studio.engine.kernels import kernel\ndef f(x): return 2 * x\nprint(kernel(f)(21))")
    result = python(script, XDG_CACHE_HOME=str(tmp_path / "__pycache__"), NUMBA_CACHE_DIR="")
    assert result.stdout == "42\n", result.stderr
