"""`Network.predict` beside ONNX Runtime, on one row and on a million."""

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from benchmarks.timing import measure_best_seconds
from glassnet import Network

NETWORKS = [
    ([2, 8, 8, 2], "relu"),
    ([20, 64, 64, 2], "relu"),
    ([54, 256, 256, 7], "relu"),
    ([784, 128, 10], "relu"),
    ([31, 101, 45], "tanh"),
]


def create_onnx_predictor(net, threads):
    nodes, tensors, value = [], [], "x"
    for n, (w, b, name) in enumerate(zip(net.weights, net.biases, net.activations, strict=True)):
        tensors += [numpy_helper.from_array(w.T, f"w{n}"), numpy_helper.from_array(b, f"b{n}")]
        nodes.append(helper.make_node("Gemm", [value, f"w{n}", f"b{n}"], [f"z{n}"]))
        nodes.append(helper.make_node(name.title(), [f"z{n}"], [value := f"a{n}"]))
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, width])]
        for name, width in [("x", net.sizes[0]), (value, net.sizes[-1])]
    ]
    graph = helper.make_graph(nodes, "network", *ends, tensors)
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 18)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # between calls
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda x: session.run([value], {"x": x})[0]


def main():
    print(f"{'network':22}{'rows':>10}{'glassnet':>13}{'ONNX Runtime':>15}{'times as fast':>15}")
    for sizes, activation in NETWORKS:
        net = Network(sizes, activation, engine="compiled")
        predictors = {
            "ours": net.predict,
            1: create_onnx_predictor(net, 1),
            0: create_onnx_predictor(net, 0),
        }
        for rows, rounds, calls in (1, 5, 2000), (1_000_000, 2, 1):
            x = np.random.default_rng(0).random((rows, sizes[0]), np.float32)
            np.testing.assert_allclose(net.predict(x[:99]), predictors[1](x[:99]), atol=1e-5)
            jobs = {
                name: lambda predict=predict, x=x: predict(x)
                for name, predict in predictors.items()
            }
            if rows > 1:
                del jobs[1]  # one thread can only be the quicker on a single row
            seconds = measure_best_seconds(jobs, rounds, calls)
            ours, theirs = seconds.pop("ours") * 1e3, min(seconds.values()) * 1e3
            name = f"{'-'.join(map(str, sizes))} {activation}"
            print(f"{name:22}{rows:10,}{ours:10.4f} ms{theirs:12.4f} ms{theirs / ours:15.2f}")


if __name__ == "__main__":
    main()
