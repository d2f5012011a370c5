"""Run an exported graph in ONNX Runtime."""

import onnx
import onnxruntime

onnxruntime.set_default_logger_severity(4)


def create_session(proto):
    onnx.checker.check_model(proto, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(proto.SerializeToString(), options)
