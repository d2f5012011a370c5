"""The starters: their validation, their JSON handling, and a first stage added to each."""

import json

import pytest

from glassnet.course.checker import check_stage
from glassnet.course.checker.cases import get_cases
from glassnet.course.starters import LANGUAGES, read_starter
from tests.course.programs import (
    apply_edits,
    build_source,
    create_python_runner,
    run_glassnet,
)

pytestmark = pytest.mark.xdist_group("starters")  # so that each is compiled once

FILE_NAMES = {
    "python": "mynet.py",
    "javascript": "mynet.js",
    "java": "MyNet.java",
    "cpp": "mynet.cpp",
}

# Each implements stage 1, and makes stage 7 return its first layer and some numbers to format.
EDITS = {
    "python": {
        'plus the bias}"""\n    raise NotImplementedError': '''plus the bias}"""
    products = zip(request["weights"], request["x"])
    return {"z": sum(w * x for w, x in products) + request["bias"]}''',
        'for each layer]}"""\n    raise NotImplementedError': '''for each layer]}"""
    return {"layers": [{"weights": request["layers"][0]["weights"]}], "x": request["x"]}''',
    },
    "javascript": {
        'exitUnimplemented("linear")': "return {z: x.reduce((z,v,j) => z + v * weights[j], bias)}",
        'exitUnimplemented("forward")': "return {layers: [{weights: layers[0].weights}], x}",
    },
    "java": {
        'throw new InvalidRequest("linear() is not implemented");': """
            double[] weights = request.get("weights").toVector(), x = request.get("x").toVector();
            double z = 0;
            for (int j = 0; j < x.length; j++) z += weights[j] * x[j];
            return createObject("z", z + request.get("bias").toNumber());""",
        'throw new InvalidRequest("forward() is not implemented");': """
            double[][] weights = request.get("layers").toList().get(0).get("weights").toMatrix();
            List<Object> layers = List.of(createObject("weights", weights));
            return createObject("layers", layers, "x", request.get("x").toVector());""",
    },
    "cpp": {
        'exit_with_error("linear() is not implemented");': """
            Vector weights = request["weights"].to_vector(), x = request["x"].to_vector();
            double z = 0;
            for (size_t j = 0; j < x.size(); j++) z += weights[j] * x[j];
            return create_object({{"z", z + request["bias"].to_number()}});""",
        'exit_with_error("forward() is not implemented");': """
            Matrix weights = request["layers"].to_list()[0]["weights"].to_matrix();
            std::vector<Json> layers;
            layers.push_back(create_object({{"weights", weights}}));
            return create_object({{"layers", layers}, {"x", request["x"].to_vector()}});""",
    },
}


@pytest.fixture(scope="module", params=LANGUAGES)
def run(request, tmp_path_factory):
    source = apply_edits(read_starter(request.param), EDITS[request.param])
    return build_source(FILE_NAMES[request.param], source, tmp_path_factory.mktemp(request.param))


def test_stage_1_passes(run):
    assert check_stage(1, run).status == "passed"


@pytest.mark.parametrize("stage", [2, 3, 4, 5, 6, 8, 9])
def test_only_invalid_requests_are_rejected_before_the_stage(run, stage):
    for case in get_cases(stage)[3], get_cases(stage)[-1]:
        result = run(case.text)
        assert (result.exit_code, result.stdout, result.stderr[:6]) == (1, "", "error:")
        assert ("not implemented" in result.stderr) == case.is_valid


def test_empty_list_is_rejected(run):
    assert "predictions is empty" in run('{"op":"loss","predictions":[],"targets":[]}').stderr


def test_nested_values_are_parsed_and_formatted(run):
    layer = {"weights": [[1e-4, -2e-5, 100]], "biases": [0], "activation": "relu"}
    request = {"op": "forward", "layers": [layer], "x": [0.12346, -1.5, 1e7]}
    expected = '{"layers":[{"weights":[[0.0001,0,100]]}],"x":[0.1235,-1.5,10000000]}\n'
    assert run(json.dumps(request, indent=2)).stdout == expected


@pytest.mark.parametrize("text", ["", '{"op":"linear","x":[1', '{"op":"other"}'])
def test_malformed_request_is_rejected(run, text):
    result = run(text)
    assert (result.exit_code, result.stdout, result.stderr[:6]) == (1, "", "error:")


def test_unedited_starter_is_not_started():
    source = run_glassnet("check", "--starter", "python").stdout
    run = create_python_runner(source)
    assert {check_stage(stage, run).status for stage in range(1, 10)} == {"not-started"}
