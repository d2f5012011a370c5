import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy

from glassnet import InputError, Network
from glassnet.tabular.serialization import model_file
from tests.tabular.examples import make_houses, train_quick_model
from tests.tabular.serialization.files import load_bytes, pack_parts, read_parts

WEIGHTS = "members.0.layers.0.weights"
NEW_ROWS = make_houses(20, seed=1)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("models")
    model_file.save(train_quick_model("band"), directory / "valid")
    return directory


@pytest.mark.parametrize("target", ["band", "price"])
def test_round_trip_preserves_the_model(tmp_path, target):
    model, content = train_quick_model(target), model_file.to_bytes(train_quick_model(target))
    loaded = load_bytes(tmp_path, content)
    np.testing.assert_array_equal(loaded.predict(NEW_ROWS), model.predict(NEW_ROWS))
    assert loaded.schema == model.schema
    assert model_file.to_bytes(loaded) == content


def test_truncated_file_is_reported(directory):
    content = (directory / "valid").read_bytes()
    for length in [*range(12), *range(12, len(content), 211), len(content) - 1]:
        with pytest.raises(InputError, match="cut short"):
            load_bytes(directory, content[:length])


def test_any_flipped_bit_is_rejected(directory):
    content = (directory / "valid").read_bytes()
    load_bytes(directory, content)
    header_end = 8 + int.from_bytes(content[:8], "little")
    offsets = {*range(160), *range(0, len(content), 23), *range(header_end - 16, header_end + 8)}
    for offset in offsets:
        corrupt = bytearray(content)
        corrupt[offset] ^= 1 << offset % 8
        with pytest.raises(InputError):
            load_bytes(directory, corrupt)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"area,price\n1,2\n", "not a glassnet model"),
        (b"\x80\x04\x95\x10\0\0\0\0\0\0\0\x8c\x02os", "not a glassnet model"),
        (safetensors.numpy.save({"w": np.ones(2)}), "another program's"),
        (pack_parts({"format_version": 3}, {}), "newer format 3.*upgrade"),
        (pack_parts({"format_version": 0}, {}), "damaged.*format_version is 0"),
        (safetensors.numpy.save({}, {"glassnet": "[]"}), "damaged"),
    ],
    ids=["table", "pickle", "foreign", "newer", "older", "damaged"],
)
def test_other_files_are_identified(directory, content, message):
    with pytest.raises(InputError, match=message):
        load_bytes(directory, content)


def test_network_file_is_identified(tmp_path):
    Network([2, 2]).save(tmp_path / "network")
    with pytest.raises(InputError, match=r"open it with Network\.load"):
        model_file.load(tmp_path / "network")


def test_directory_is_rejected(directory):
    with pytest.raises(InputError, match="not a file"):
        model_file.load(directory)


@pytest.mark.parametrize(
    "change",
    [
        lambda tensors: tensors.pop(WEIGHTS),
        lambda tensors: tensors.update({"members.9.scales": np.ones(1, np.float32)}),
        lambda tensors: tensors.update({WEIGHTS: tensors[WEIGHTS].T.copy()}),
        lambda tensors: tensors.update({WEIGHTS: tensors[WEIGHTS].astype(np.float64)}),
        lambda tensors: tensors.update({WEIGHTS: tensors[WEIGHTS] * np.float32("nan")}),
    ],
    ids=["missing", "extra", "shape", "dtype", "nan"],
)
def test_tensors_that_contradict_the_metadata_are_rejected(directory, change):
    metadata, tensors = read_parts(directory / "valid")
    load_bytes(directory, pack_parts(metadata, tensors))
    change(tensors)
    with pytest.raises(InputError, match="damaged"):
        load_bytes(directory, pack_parts(metadata, tensors))


SAVE_SCRIPT = """
import resource, signal, sys
from glassnet.tabular.serialization import model_file
model = model_file.load(sys.argv[1])
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[3]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
model_file.save(model, sys.argv[2])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs RLIMIT_FSIZE")
@pytest.mark.parametrize("killed", [False, True], ids=["disk full", "killed"])
def test_interrupted_save_keeps_the_previous_file(directory, tmp_path, killed):
    """Past RLIMIT_FSIZE, the write fails as on a full disk, or the process is killed."""
    path = tmp_path / "model.safetensors"
    model_file.save(train_quick_model("price"), path)
    before = path.read_bytes()
    arguments = [directory / "valid", path, "SIG_DFL" if killed else "SIG_IGN"]
    result = subprocess.run([sys.executable, "-c", SAVE_SCRIPT, *arguments], capture_output=True)
    assert path.read_bytes() == before
    if killed:
        assert result.returncode < 0
    else:
        assert b"InputError: can't write" in result.stderr
        assert list(tmp_path.iterdir()) == [path]
