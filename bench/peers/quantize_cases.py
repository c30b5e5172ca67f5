"""usage: quantize_cases.py CASES FOLDER. Gives each case ONNX Runtime's dynamic int8, and prints what error that has.

bench/compare can then measure the folder. Needs: numpy onnx onnxruntime.
"""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from onnxruntime.quantization import quantize_dynamic


def worst_error(exact: Path, narrow: Path, case: Path) -> float:
    """As `cook` measures it, over the float outputs that are not drawn at random. NaN if there is none."""
    description = json.loads((case / "case.json").read_text())
    arrays = np.load(case / "inputs.npz")
    session = onnxruntime.InferenceSession(exact)
    inputs = {each.name: arrays[each.name][: 1 if each.shape[0] == 1 else None] for each in session.get_inputs()}
    names = [each.name for each in session.get_outputs() if each.name not in description.get("sampled", [])]
    errors = []
    for want, got in zip(
        session.run(names, inputs), onnxruntime.InferenceSession(narrow).run(names, inputs), strict=True
    ):
        if want.dtype.kind == "f" and want.size > 1:
            scale = max(float(np.sqrt(np.mean(want**2))), 1e-2)
            errors.append(float(np.max(np.abs(got - want) / (np.abs(want) + scale))))
    return max(errors, default=float("nan"))


def main(cases: Path, folder: Path) -> None:
    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(3)
    for description in sorted(cases.glob("*/case.json")):
        case, name = description.parent, json.loads(description.read_text())["model"]
        copy = shutil.copytree(case, folder / case.name, dirs_exist_ok=True)
        try:
            quantize_dynamic(case / name, copy / name, op_types_to_quantize=["MatMul", "Gemm", "LSTM"])
            print(f"{case.name}: error {worst_error(case / name, copy / name, case):.3g}")
        except Exception as error:  # Its tools raise many types.
            print(f"{case.name}: left out, as ONNX Runtime fails with {str(error)[:100]}")
            shutil.rmtree(copy)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
