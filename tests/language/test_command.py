"""Typed spellings and the stated limits, through the real command line."""

import json
import subprocess
import sys

SYMBOLS = '[symbols]\nx = "real"\nu = "positive"\nθ = "real"\nlambda = "positive"\n'
SPELLINGS = {
    "σ(−x) = 1 − σ(x)": "sigmoid(-x) == 1 - sigmoid(x)",
    "ln(u·u) = 2×np.log(u)": "log(u * u) == 2 * log(u)",
    "θ^2 ≤ λ + theta²": "θ**2 <= lambda + θ**2",
    "Φ(0) = 1/2": "normcdf(0) == 1/2",
    "np.absolute(x) = x": "abs(x) == x",
    "2^3^2 = 64": "2**3**2 == 64",
}


def claims(checks):
    return "".join(f'[[claim]]\ncheck = "{check}"\n' for check in checks)


def verify(path):
    command = [sys.executable, "-m", "logitproof", "verify", str(path), "--format", "json", "--jobs", "1"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert "Traceback" not in done.stderr
    return done.returncode, json.loads(done.stdout)


def test_a_typed_file_gives_the_clean_verdicts(tmp_path):
    (tmp_path / "clean.toml").write_text(SYMBOLS + claims(SPELLINGS.values()), "utf-8")
    (tmp_path / "typed.toml").write_text(SYMBOLS + claims(SPELLINGS), "utf-8-sig", newline="\r\n")
    _, found = verify(tmp_path)
    results = [(claim["line"], claim["verdict"], claim["counterexample"]) for claim in found["claims"]]
    assert results[:6] == results[6:]
    assert [verdict for _, verdict, _ in results[6:]] == ["proved"] * 4 + ["refuted"] * 2


def test_each_limit_is_refused_by_name_and_stops_no_other_file(tmp_path):
    doubling = "".join(f'"f{n + 1}(a)" = "f{n}(f{n}(a))"\n' for n in range(40))
    past = {
        "power": claims(["9**9**9**9 == 1"]),
        "eye": claims(["eye(10**9) == 1"]),
        "brackets": claims(["(" * 5000 + "x" + ")" * 5000 + " == x"]),
        "literal": claims(["1e999999999 == x"]),
        "integer": "[define]\na = " + "9" * 9000,
        "expansion": f'[define]\n"f0(a)" = "a * a + 1"\n{doubling}' + claims(["f40(x) == x"]),
        "nesting": "a = " + "[" * 5000,
        "size": "#" * 10_000_001,
    }
    for name, text in {**past, "fine": claims(["x == x"])}.items():
        (tmp_path / f"{name}.toml").write_text(SYMBOLS + text, "utf-8")
    code, found = verify(tmp_path)
    errors = [*found["errors"], *(claim["error"] for claim in found["claims"] if claim["error"])]
    assert (code, found["summary"]["proved"]) == (2, 1)
    assert sorted(error["file"] for error in errors) == sorted(str(tmp_path / f"{n}.toml") for n in past)
    for error in errors:
        assert "at most" in error["message"] or "more than" in error["message"]
        assert ".toml" not in error["message"]
