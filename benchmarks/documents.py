"""Time `logitproof verify` on generated notes of 100 formulas, and on a book of 2,000.

Every section has its own constants, so no verdict can be reused. One formula in 50 is false.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

SECTIONS = [
    r"""$$g(z) = \frac{1}{1 + e^{-@ z}}$$
$$g'(z) = \frac{@ e^{-@ z}}{(1 + e^{-@ z})^2} = @ g(z) (1 - g(z))$$
$$h(x) = g(\theta^T x)$$
$$J(\theta) = -\frac1m \sum_{i=1}^m y^{(i)} \log h(x^{(i)}) + (1 - y^{(i)}) \log(1 - h(x^{(i)}))$$
$$\frac{\partial J}{\partial \theta_j} = \frac{@}{m} \sum_{i=1}^m (h(x^{(i)}) ± y^{(i)}) x_j^{(i)}$$""",
    r"""$$p_k = \frac{e^{@ o_k}}{\sum_j e^{@ o_j}}$$
$$\sum_k p_k = 1$$
$$\frac{\partial p_k}{\partial o_i} = @ p_k (\delta_{ik} - p_i)$$
With one-hot targets, $$L = -\sum_k t_k \log p_k$$
$$\frac{\partial L}{\partial o_i} = @ (p_i ± t_i)$$""",
    r"""$$E(w) = \frac12 \|Xw - r\|^2 + @ w^T w$$
$$\|Xw - r\|^2 + @ = w^T X^T X w - 2 r^T X w + r^T r + @$$
$$\nabla E(w) = X^T (Xw ± r) + 2 \cdot @ w$$
$$\nabla^2 E(w) = X^T X + 2 \cdot @ I$$
$$w \leftarrow w - \eta \nabla E(w)$$""",
    r"""$$a = \tanh(W u + b)$$
$$q = v^T a + @$$
$$C = \frac12 (q - y)^2$$
$$\frac{\partial C}{\partial v} = (q - y) a$$
$$\frac{\partial C}{\partial W} = ((q - y) v \odot (1 ± a \odot a)) u^T$$""",
]


def notes(formulas: int) -> str:
    parts = []
    for number in range(formulas // 5):
        text = SECTIONS[number % len(SECTIONS)].replace("@", str(number + 2))
        parts.append(f"## Part {number}\n\n{text.replace('±', '+' if number % 10 == 9 else '-')}\n")
    return "\n".join(parts)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for formulas in map(int, sys.argv[1:] or (100, 2000)):
            path = Path(folder, "notes.md")
            path.write_text(notes(formulas))
            command = [sys.executable, "-m", "logitproof", "verify", str(path), "--format", "json"]
            start = time.perf_counter()
            run = subprocess.run(command, capture_output=True, text=True, check=False)
            seconds = time.perf_counter() - start
            verdicts = Counter(claim["verdict"] for claim in json.loads(run.stdout)["claims"])
            print(f"{formulas} formulas: {seconds:.1f} s, {dict(verdicts)}")


if __name__ == "__main__":
    main()
