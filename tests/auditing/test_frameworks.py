"""PyTorch and JAX functions, and their custom backward passes."""

import pytest

import logitproof

CASE = logitproof.loads("""
[symbols]
x = "real[N]"
X = "real[N, D]"
w = "real[D]"
y = "{-1, 1}[N]"
Z = "real[N, K]"
c = "range(K)[N]"
[define]
E = "mean(softplus(-y * (X @ w)))"
L = "-mean(log_softmax(Z)[range(N), c])"
""")
SLOPE = "jacobian(softplus(x), x)"


def kinds(function, target, **options):
    return {finding.kind for finding in CASE.audit(function, target, **options).findings}


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_torch_functions(torch, dtype):
    assert not kinds(
        lambda X, y, w: -X.T @ (y * torch.sigmoid(-y * (X @ w))) / len(y), "grad(E, w)", dtype=dtype
    )
    assert kinds(lambda x: torch.log1p(x.exp()), "softplus(x)", dtype=getattr(torch, dtype)) == {"unstable"}
    assert kinds(lambda x: 1.00001 * torch.sigmoid(x), "sigmoid(x)", dtype=dtype) == {"wrong"}
    assert not kinds(lambda x: torch.eye(len(x)) @ x, "x", dtype=dtype)
    assert torch.get_default_dtype() == torch.float32


def test_torch_library_functions_and_modules(torch):
    assert not kinds(torch.sigmoid, "sigmoid(x)")
    assert not kinds(torch.nn.Softplus(), "softplus(x)", dtype="float32")
    assert not kinds(lambda Z, c: torch.nn.functional.cross_entropy(Z, c), "grad(L, Z)", backward=True)


def test_a_torch_function_that_calls_backward_itself(torch):
    def gradient(X, y, w):
        torch.nn.functional.softplus(-y * (X @ w)).mean().backward()
        return w.grad

    assert not kinds(gradient, "grad(E, w)")


def test_a_torch_function_that_writes_to_its_argument(torch):
    (finding,) = CASE.audit(lambda x: x.sigmoid_(), "sigmoid(x)").findings
    assert finding.cause == "changes its arguments"


def test_a_torch_function_that_raises_shows_its_own_error(torch):
    assert "RuntimeError" in repr(CASE.audit(lambda X, w: torch.mv(X.T, w), "X @ w"))


def torch_softplus(torch, slope):
    class Softplus(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            return torch.nn.functional.softplus(x)

        @staticmethod
        def backward(ctx, above):
            return slope(above, *ctx.saved_tensors)

    return Softplus


def test_torch_custom_backward(torch):
    sound = torch_softplus(torch, lambda above, x: above * torch.sigmoid(x))
    assert not kinds(sound, SLOPE)
    assert not kinds(sound.apply, "softplus(x)")
    assert not kinds(lambda X, y, w: sound.apply(-y * (X @ w)).mean(), "grad(E, w)", backward=True)
    overflows = torch_softplus(torch, lambda above, x: above * x.exp() / (1 + x.exp()))
    assert kinds(overflows.apply, SLOPE, dtype="float32") == {"unstable"}
    forgets = torch_softplus(torch, lambda above, x: torch.sigmoid(x))
    assert kinds(lambda x: forgets.apply(x).sum(), "grad(sum(softplus(x)), x)", backward=True) == {"wrong"}


def test_torch_backward_through_an_unchosen_branch(torch):
    def softplus(x):
        return torch.where(x > 30, x, torch.log1p(torch.exp(x)))

    assert not kinds(softplus, "softplus(x)")
    assert kinds(softplus, SLOPE, backward=True) == {"unstable"}


def test_torch_second_derivative(torch):
    assert not kinds(lambda x: (x**3).sum(), "hessian(sum(x**3), x)", backward=True)
    assert kinds(lambda x: (x.detach() * x**2).sum() * 1.5, "hessian(sum(x**3), x)", backward=True) == {
        "wrong"
    }


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_jax_functions(jax, dtype):
    jnp = jax.numpy
    assert not kinds(jax.jit(lambda x: jnp.logaddexp(0, x)), "softplus(x)", dtype=dtype)
    assert kinds(lambda x: jnp.log1p(jnp.exp(x)), "softplus(x)", dtype=getattr(jnp, dtype)) == {"unstable"}
    assert kinds(lambda x: 1.00001 * jax.nn.sigmoid(x), "sigmoid(x)", dtype=dtype) == {"wrong"}
    assert not kinds(lambda x: x.at[0].add(0), "x", dtype=dtype)
    assert jnp.ones(1).dtype == jnp.float32


def test_jax_grad(jax):
    def loss(w, X, y):
        return jax.nn.softplus(-y * (X @ w)).mean()

    assert not kinds(jax.jit(jax.grad(loss)), "grad(E, w)")


def jax_softplus(jax, slope):
    @jax.custom_vjp
    def softplus(x):
        return jax.nn.softplus(x)

    softplus.defvjp(lambda x: (softplus(x), x), lambda x, above: (slope(above, x),))
    return softplus


def test_jax_custom_backward(jax):
    exp, sigmoid = jax.numpy.exp, jax.nn.sigmoid
    assert not kinds(jax_softplus(jax, lambda above, x: above * sigmoid(x)), SLOPE)
    assert kinds(jax_softplus(jax, lambda above, x: above * exp(x) / (1 + exp(x))), SLOPE) == {"unstable"}
    assert kinds(jax_softplus(jax, lambda above, x: above * sigmoid(-x)), SLOPE) == {"wrong"}


def test_jax_backward_through_python_branches(jax):
    case = logitproof.loads('[symbols]\ns = "real"')
    assert case.audit(lambda s: s * s if s > 0 else 0 * s, "diff(relu(s)**2, s)", backward=True).ok
