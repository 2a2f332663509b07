import os
import subprocess
import sys
from pathlib import Path


def test_odd_input_stays_in_bounds_and_finite():
    script = Path(__file__).with_name("odd_input.py")
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    done = subprocess.run(
        [sys.executable, script, "0", "400"], env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
