import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.site import training_runs


@pytest.mark.xdist_group("site")
def test_wasm_backend_agrees_with_native_backend(site_directory):
    (archive,) = site_directory.glob("runtime/packages-*")
    command = ["node", Path(__file__).with_name("run_pyodide.js"), archive, training_runs.__file__]
    output = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert "glassnet.backends.wasm" in output["modules"]

    expected = training_runs.train_all_networks()
    assert list(output["results"]) == list(expected)
    for name, values in output["results"].items():
        np.testing.assert_allclose(
            values, expected[name], rtol=0, atol=1e-9, equal_nan=False, err_msg=name
        )
