"""The pieces that random claims are made of. Every row is true for all that its holes can hold.

A hole `{a}` has the kind of its letter, and the shape of its row. `{a:I}` is a vector, `{a:IJ}` a matrix
and `{a:0}` a scalar, where `I`, `J` and `L` stand for dimensions.
"""

DIMENSIONS = "ND"

KINDS = {
    **dict.fromkeys("abc", "real"),
    **dict.fromkeys("pq", "positive"),
    **dict.fromkeys("mn", "nonnegative"),
    "u": "unit",  # strictly between 0 and 1
    "z": "divisor",  # zero at most on a set without volume
    "o": "treacherous",  # zero on a region, at a size or at a discrete value
    **dict.fromkeys("st", "test"),
    **dict.fromkeys("fg", "affine"),  # this and `convex` are so in x and w together
    **dict.fromkeys("hk", "convex"),
    **dict.fromkeys("rv", "rising"),  # in x
    **dict.fromkeys("ST", "psd"),
    "y": "parameter",  # free of x and lam
}
INCLUDED = {
    "real": ("real",) * 5 + ("positive", "nonnegative", "treacherous"),
    "positive": ("positive",) * 4 + ("unit",),
    "nonnegative": ("nonnegative",) * 3 + ("positive",),
    "divisor": ("divisor", "divisor", "positive"),
    "convex": ("convex",) * 5 + ("affine",),
}

SYMBOLS = {
    "x": "real",
    "y": "real",
    "lam": "positive",
    "rho": "nonnegative",
    "eta": "(0, 1)",
    "q": "[0, 1]",
    "t": "{{-1, 1}}",
    "bit": "{{0, 1}}",
    "n": "natural",
    "phi": "smooth",
    "i{I}": "range({I})",
    "j{I}": "range({I})",
    "w{I}": "real[{I}]",
    "v{I}": "real[{I}]",
    "c{I}": "positive[{I}]",
    "p{I}": "simplex[{I}]",
    "r{I}": "simplex[{I}]",
    "e{I}": "onehot[{I}]",
    "t{I}": "{{-1, 1}}[{I}]",
    "b{I}": "{{0, 1}}[{I}]",
    "S{I}": "symmetric[{I}, {I}]",
    "P{I}": "posdef[{I}, {I}]",
    "A{I}{J}": "real[{I}, {J}]",
    "B{I}{J}": "real[{I}, {J}]",
    "Y{I}{J}": "onehot[{I}, {J}]",
    "label{I}{J}": "range({J})[{I}]",
}

# By kind and shape: formulas, with `~` between two that are equal. The shape `*` is any.
TERMS = {
    ("real", "0"): """
        x; x; x; y; y; t; n; 2; -1; 1 / 2; w{I}[i{I}]; A{I}{J}[i{I}, j{J}]; w{I}[0]; v{I}[-1]
        1 ~ t**2; bit ~ bit**2; sum(p{I}) ~ 1; sum(e{I}) ~ 1; sum(t{I}**2) ~ {I}
        S{I}[i{I}, j{I}] ~ S{I}[j{I}, i{I}]; e{I}[i{I}] * e{I}[j{I}] ~ delta(i{I}, j{I}) * e{I}[i{I}]
        sum({a:I}) ~ sum({a:I}[k] for k in range({I})); mean({a:I}) ~ sum({a:I}) / {I}
        {a:I} @ {b:I} ~ sum({b:I} * {a:I}); sum({a:I} + {b:0}) ~ sum({a:I}) + {I} * {b:0}
        sum({a:I}) * sum({b:J}) ~ sum({a:I}[k] * {b:J}[l] for l in range({J}) for k in range({I}))
        sum({a:I}[k] for k in range({I}) if k != i{I}) ~ sum({a:I}) - {a:I}[i{I}]
        sum({a:I}[k] * delta(k, i{I}) for k in range({I})) ~ {a:I}[i{I}]
        sum({a:I}[k] for k in range(1, {I})) ~ sum({a:I}) - {a:I}[0]; sum({a:I}[:-1]) ~ sum({a:I}) - {a:I}[-1]
        2 * sum({a:I}[k] * {a:I}[l] for k in range({I}) for l in range(k)) ~ sum({a:I})**2 - sum({a:I}**2)
        sum({a:I}[k + 1] - {a:I}[k] for k in range({I} - 1)) ~ {a:I}[-1] - {a:I}[0]
        trace({a:IJ} @ {b:JI}) ~ trace({b:JI} @ {a:IJ}); sum({a:IJ} * {b:IJ}) ~ trace({a:IJ}.T @ {b:IJ})
        {a:I} @ {b:IJ} @ {c:J} ~ sum({b:IJ} * outer({a:I}, {c:J}))
        logsumexp({a:I} + {b:0}) ~ {b:0} + log(sum(exp({a:I}))); log(prod({p:I})) ~ sum(log({p:I}))
        prod({a:I} * {b:0}) ~ {b:0}**{I} * prod({a:I}); log(e{I} @ {p:I}) ~ e{I} @ log({p:I})
        max({a:I} + {b:0}) ~ max({a:I}) + {b:0}; min({a:I}) ~ -max(-{a:I})
        max({p:0} * {a:I}) ~ {p:0} * max({a:I})
        det({a:II} @ {b:II}) ~ det({b:II}) * det({a:II}.T); det({a:0} * {b:II}) ~ {a:0}**{I} * det({b:II})
        det(diag({a:I})) ~ prod({a:I}); logdet({p:0} * P{I}) ~ {I} * log({p:0}) + log(det(P{I}))
        sum(Y{I}{J} * {a:I}[:, None]) ~ sum({a:I})
        sum({a:J}[label{I}{J}]) ~ sum(sum(label{I}{J} == l) * {a:J}[l] for l in range({J}))
        {a:0}**(n + 1) ~ {a:0} * {a:0}**n; at({a:0} * x, x, 0) ~ 0
        sum(k for k in range({I})) ~ {I} * ({I} - 1) / 2
    """,
    ("real", "I"): """
        w{I}; w{I}; w{I}; v{I}; v{I}; t{I}; A{I}{J}[:, j{J}]; b{I}**3 ~ b{I}; e{I}**2 ~ e{I}
        {a:IJ} @ {b:J} ~ sum({a:IJ} * {b:J}, axis=1); {a:J} @ {b:JI} ~ {b:JI}.T @ {a:J}
        {a} + {b:0} ~ [{b:0} + {a}[k] for k in range({I})]; {a:0} * {b} ~ {b} * {a:0}
        log_softmax({a}) ~ {a} - logsumexp({a}); diag({a}) @ {b} ~ {a} * {b}
        mean({a:JI}, axis=0) ~ sum({a:JI}[k] for k in range({J})) / {J}
        outer({a}, {b:J}) @ {c:J} ~ {a} * ({b:J} @ {c:J}); solve(P{I}, P{I} @ {a}) ~ {a}
        cumsum({a}) ~ [sum({a}[l] for l in range(k + 1)) for k in range({I})]
        where(b{I} == 1, {a}, {b}) ~ b{I} * {a} + (1 - b{I}) * {b}; tanh(t{I} * {a}) ~ t{I} * tanh({a})
    """,
    ("real", "IJ"): """
        A{I}{J}; A{I}{J}; B{I}{J}; A{J}{I}.T; Y{I}{J}; outer({a:I}, {b:J}) ~ {a:I}[:, None] * {b:J}
        ({a:JL} @ {b:LI}).T ~ {b:LI}.T @ {a:JL}.T; {a:IL} @ {b:LJ} ~ einsum('il,lj->ij', {a:IL}, {b:LJ})
        diag({a:I}) @ {b} ~ {a:I}[:, None] * {b}; {a} + {b:J}; {a:0} * {b}; eye({I}) @ {a} ~ {a}
    """,
    ("real", "II"): """
        S{I} ~ S{I}.T; P{I}; eye({I}); diag({a:I}) ~ eye({I}) * {a:I}; inv(A{I}{I}).T ~ inv(A{I}{I}.T)
        inv(A{I}{I} @ B{I}{I}) ~ inv(B{I}{I}) @ inv(A{I}{I}); inv({p:0} * P{I}) ~ inv(P{I}) / {p:0}
    """,
    ("real", "*"): """
        {a} + {b} ~ {b} + {a}; {a} * {b} ~ {b} * {a}; {a} - {b} ~ -({b} - {a})
        {a} * ({b} + {c}) ~ {a} * {b} + {c} * {a}; ({a} + {b}) * ({a} - {b}) ~ {a}**2 - {b}**2
        {a} / {z} + {b} ~ ({a} + {b} * {z}) / {z}; {a} * {z} / {z} ~ {a}; {a} / {p}
        log({p} * {q}) ~ log({p}) + log({q}); log({p}**{a}) ~ {a} * log({p}); log(exp({a})) ~ {a}
        log({z}**2) ~ 2 * log(abs({z})); logit({u}) ~ log({u} / (1 - {u})); logit(sigmoid({a})) ~ {a}
        tanh({a}) ~ 2 * sigmoid(2 * {a}) - 1; sinh(2 * {a}) ~ 2 * sinh({a}) * cosh({a})
        softplus({a}) - softplus(-{a}) ~ {a}; log1p({n}) ~ log(1 + {n}); expm1({a}) ~ exp({a}) - 1
        sin({a} + {b}) ~ sin({a}) * cos({b}) + cos({a}) * sin({b}); cos(2 * {a}) ~ 1 - 2 * sin({a})**2
        erf(-{a}) ~ -erf({a}); arctan(-{a}) ~ -arctan({a}); arcsinh(sinh({a})) ~ {a}; phi({a})
        gammaln({p} + 1) ~ gammaln({p}) + log({p}); digamma({p} + 1) ~ digamma({p}) + 1 / {p}
        maximum({a}, {b}) ~ ({a} + {b} + abs({a} - {b})) / 2; minimum({a}, {b}) ~ -maximum(-{a}, -{b})
        relu({a}) - relu(-{a}) ~ {a}; sign({a}) * abs({a}) ~ {a}; sign({a} * {b}) ~ sign({a}) * sign({b})
        where({t}, {a}, {b}) ~ where(not {t}, {b}, {a}); clip({a}, -1, 1) ~ maximum(minimum({a}, 1), -1)
        where({a} != 0, {a} * {b} / {a}, {b}) ~ {b}; xlogy({n}, {p}) ~ {n} * log({p})
    """,
    ("positive", "0"): """
        lam; lam; {I}; 3; n + 1; c{I}[i{I}]; pi; det(P{I}); trace(P{I}); P{I}[i{I}, i{I}]
        sum({p:I}); prod(exp({a:I})) ~ exp(sum({a:I})); e{I} @ {p:I}; max({p:I})
    """,
    ("positive", "I"): "c{I}; c{I}; p{I}; softmax({a} + {b:0}) ~ exp({a}) / sum(exp({a})); {n} + {p:0}",
    ("positive", "IJ"): "exp(A{I}{J}); softmax({a}) ~ exp({a}) / sum(exp({a}), axis=1, keepdims=True)",
    ("positive", "*"): """
        exp({a} + {b}) ~ exp({a}) * exp({b}); exp(-{a}) ~ 1 / exp({a}); exp(log({p})) ~ {p}; 1 + {n}
        {p} * {q}; {p} / {q}; {p} + {n}; sqrt({p} * {q}) ~ sqrt({p}) * sqrt({q})
        ({p}**{a})**{b} ~ {p}**({a} * {b}); ({p} * {q})**{a} ~ {p}**{a} * {q}**{a}
        softplus({a}) ~ relu({a}) + log(1 + exp(-abs({a}))); cosh({a}) ~ sqrt(1 + sinh({a})**2)
        1 / sqrt({p}) ~ {p}**-0.5; ({p}**3)**(1 / 3) ~ {p}
    """,
    ("unit", "0"): "eta; 1 / 3",
    ("unit", "I"): "sigmoid(w{I})",
    ("unit", "IJ"): "sigmoid(A{I}{J})",
    ("unit", "*"): "sigmoid({a}) ~ 1 - sigmoid(-{a}); {p} / ({p} + {q}); normcdf({a}) ~ 1 - normcdf(-{a})",
    ("nonnegative", "0"): """
        rho; q; bit; n; sum({n:I}); norm({a:I}) ~ sqrt({a:I} @ {a:I}); {a:I} @ P{I} @ {a:I}
        var({a:I}) ~ mean({a:I}**2) - mean({a:I})**2; norm({a:0} * {b:I}) ~ abs({a:0}) * norm({b:I})
    """,
    ("nonnegative", "I"): "b{I}; e{I}; max({a}) - {a}",
    ("nonnegative", "IJ"): "Y{I}{J}",
    ("nonnegative", "*"): """
        {a}**2 ~ {a} * {a}; abs({a}) ~ sqrt({a}**2); relu({a}) ~ where({a} >= 0, {a}, 0); {m} * {n}
        sqrt({n})**2 ~ {n}; abs({a} * {b}) ~ abs({a}) * abs({b}); abs({n}) ~ {n}; {n}**1.5 ~ {n} * sqrt({n})
    """,
    ("divisor", "0"): "x; x - y; t; x - 1; sum(w{I}); w{I} @ v{I}; det(A{I}{I}); norm(w{I}); rho; x + n",
    ("divisor", "I"): "w{I}; t{I}; w{I} - v{I}; A{I}{J} @ w{J}",
    ("divisor", "IJ"): "A{I}{J}",
    ("divisor", "*"): "{z} * {p}; tanh({z}); abs({z})",
    ("treacherous", "0"): """
        bit; n; n - 3; t + 1; {I} - 1; {I} - 4; N - D; i{I}; i{I} - j{I}; delta(i{I}, j{I}); e{I}[i{I}]
        relu(x)
        w{I}[i{I}] - w{I}[j{I}]; var(w{I}); sum(t{I}); 1 - p{I}[i{I}]; abs(x) - x; sum(b{I}); sum(w{I}[1:])
        det(A{I}{J} @ A{I}{J}.T); det(A{I}{I} - A{I}{I}.T); max(w{I}) - min(w{I}); p{I}[0] - r{I}[0]; log({I})
        sign(x) + 1; trace(A{I}{I} @ B{I}{I}) - trace(A{I}{I}) * trace(B{I}{I}); x**n - 1; lam**bit - lam
    """,
    ("treacherous", "I"): "b{I}; w{I} - mean(w{I}); max(w{I}) - w{I}; 1 - softmax(w{I}); w{I} - w{I}[i{I}]",
    ("treacherous", "IJ"): "Y{I}{J}; relu(A{I}{J}); A{I}{J} - mean(A{I}{J}, axis=0)",
    ("treacherous", "*"): "{o} * {a}; relu({a}); abs({o}); minimum({a}, 1) - 1",
    ("test", "*"): """
        {a} > {b} ~ {b} - {a} < 0; {a} >= 0 ~ not {a} < 0; {a} == {b}; {a} < 1; {o} > 0; {o} == 0; {o} >= 0
        {s} and {t} ~ not (not {s} or not {t}); exp({a}) <= 1 ~ {a} <= 0
    """,
    ("affine", "0"): "x; x; y; {f:I} @ v{I}; sum({f:I}); {f:I}[i{I}]",
    ("affine", "I"): "w{I}; w{I}; A{I}{J} @ {f:J}; t{I} * {f}; {f} + {g:0}",
    ("affine", "*"): "{f} + {g}; 1 - {f}; y * {f}",
    ("convex", "0"): """
        x**2; abs(x); sum({h:I}); mean(c{I} * {h:I}); max({h:I}); logsumexp({h:I}); norm({f:I}); var({f:I})
        {f:I} @ P{I} @ {f:I}; -e{I} @ log(softmax({f:I})); b{I} @ {h:I}
    """,
    ("convex", "I"): "w{I}**2; exp(w{I}); -log_softmax({f})",
    ("convex", "*"): """
        {f}**2; {f}**4; abs({f}); exp({h}); softplus({h}) ~ log(1 + exp({h})); relu({h}); relu({h})**2
        {h} + {k}; maximum({h}, {k}); lam * {h}; bit * {h}; {h} - {f}; log(cosh({f})); sqrt(1 + {f}**2)
        -log(sigmoid({f})); -log(normcdf({f})); where(abs({f}) <= 1, {f}**2 / 2, abs({f}) - 1 / 2)
    """,
    ("rising", "0"): """
        x; x; {r} + {y}; {r} + {v}; lam * {r}; {r}**3; exp({r}); sigmoid({r}); tanh({r}); softplus({r})
        -exp(-{r}); erf({r}); {r} + relu({v}); {r} + sign({v}); {r} * abs({r}); {r} - tanh({r})
        {r} + sin({r}); {r} / (1 + abs({r})); where({r} > 0, {r}, exp({r}) - 1); sum(c{I} * exp({r} + v{I}))
    """,
    ("parameter", "0"): "y; y; eta; rho; q; t; bit; n; {I}; {I} - 1; relu(y); var(v{I}); sum(v{I}); y - 1",
    ("psd", "II"): """
        P{I}; eye({I}); inv(P{I}); {a:JI}.T @ {a:JI}; outer({a:I}, {a:I}); diag({n:I}); {S} + {T}; {n:0} * {S}
        {a:JI}.T @ {S:JJ} @ {a:JI}; diag(p{I}) - outer(p{I}, p{I}); eye({I}) - ones(({I}, {I})) / {I}
        {S} + A{I}{I} - A{I}{I}.T; diag(softmax({a:I})) - outer(softmax({a:I}), softmax({a:I}))
    """,
}

# By family: claims, each with what is given after `|`. A hole of no stated shape may have any.
CLAIMS = {
    "equation": "{a} == {a}; {a:0} == {a:0}; {a:0} == {a:0}; {p} == {p}; {n} == {n}",
    "given": """
        abs({a}) == {a} | {a} >= 0; relu({a}) * {b} == 0 | {a} <= 0; exp(log({a})) == {a} | {a} > 0
        {a} * {o} / {o} == {a} | {o} != 0; maximum({a}, {b}) == {b} | {a} < {b}
        where({t}, {a}, {b}) == {a} | {t}
        {a} * x == {a} * y | x == y; sum({a:0} * w{I}) == {a:0} | sum(w{I}) == 1
        sum({a:I}) == {a:I}[0] + {a:I}[1] | {I} == 2; {a:I}[i{I}] == {a:I}[j{I}] | i{I} == j{I}
        delta(i{I}, j{I}) * {a} == 0 | i{I} != j{I}; sum({a:I}) == prod({a:I}) | {I} == 1
        norm(A{I}{J} @ {a:J}) == norm({a:J}) | A{I}{J}.T @ A{I}{J} == eye({J})
        {a} * {b} == 0 | {a} == 0 or {b} == 0; sqrt({a} * {b}) == sqrt(-{a}) * sqrt(-{b}) | {a} < 0 | {b} < 0
        {a} * x**2 == {a} * 2 | x**2 == 2; sign({a}) == sign({b}) | {a} * {b} > 0
        sum((w{I} - mean(w{I}))**2) / var(w{I}) == {I} | {I} >= 2
    """,
    "inequality": """
        {p} > 0; {n} >= 0; {u} < 1; {p} != 0; exp({a}) >= 1 + {a}; log({p}) <= {p} - 1; {a} + {n} >= {a}
        {a}**2 + {b}**2 >= 2 * {a} * {b}; abs({a} + {b}) <= abs({a}) + abs({b}); softplus({a}) > relu({a})
        {u} * (1 - {u}) <= 1 / 4; abs(tanh({a})) < 1; sqrt({m} * {n}) <= ({m} + {n}) / 2; {p} + 1 / {p} >= 2
        ({a:I} @ {b:I})**2 <= ({a:I} @ {a:I}) * ({b:I} @ {b:I}); sum({a:I})**2 <= {I} * sum({a:I}**2)
        logsumexp({a:I}) >= max({a:I}); logsumexp({a:I}) <= max({a:I}) + log({I}); mean({a:I}) <= max({a:I})
        exp(p{I} @ {a:I}) <= p{I} @ exp({a:I}); mean(log({p:I})) <= log(mean({p:I})); softmax({a:I}) <= 1
        sum(p{I} * log(p{I} / r{I})) >= 0; -sum(p{I} * log(p{I})) <= log({I}); sum({n:I}) >= {n:I}[i{I}]
        norm({a:I} + {b:I}) <= norm({a:I}) + norm({b:I}); norm({a:I}) <= sum(abs({a:I})); cos({a}) >= -1
        softmax({a:I}) < 1 | {I} >= 2; {a} * {p} < {b} * {p} | {a} < {b}; sigmoid({a}) > 1 / 2 | {a} > 0
        {a}**2 <= {a} | 0 <= {a} <= 1; 1 / {a} > 1 / {b} | 0 < {a} < {b}; {a} >= 0 or {a} * {p} < 0
        {z}**2 / {z}**2 > 0; sin({n}) <= {n}; {a:I} @ {S:II} @ {a:I} >= 0; log1p({n}) >= {n} / (1 + {n})
    """,
    "convexity": """
        convex({h:0}, x); convex({h:0}, w{I}); convex({h:0}, [w{I}, x]); concave(-{h:0}, w{I})
        convex({h:I}, w{I})
        strictly_convex({h:0} + lam * x**2, x); strictly_convex({h:0} + w{I} @ w{I}, w{I})
        convex({h:0} + 1 / x, x) | x > 0; convex({h:0} + x**3, x) | x >= 0; concave(log(x) - {h:0}, x)
        convex(sum(p{I} * log(p{I})), p{I}); convex(-logdet(P{I}), P{I}); convex(x**2 / lam, [x, lam])
        convex(lam**(1 + {y:0}**2), lam); convex({h:0} + 1 / x**2, x) | x < 0
    """,
    "monotonicity": """
        increasing({r:0}, x); increasing({r:0}, x); decreasing(-{r:0}, x)
        increasing({r:0} + x**2, x) | x >= 0
        decreasing(1 / x - {r:0}, x) | x > 0; increasing(log(x) + {r:0}, x)
        increasing({r:0} + {y:0}**2 * x, x)
    """,
    "psd": "psd({S:II}); psd({S:II}); psd({S:II}); psd(hessian({h:0}, w{I}))",
    "limit": """
        limit(sin({y:0} * x) / x, x, 0) == {y:0}; limit((exp({y:0} * x) - 1) / x, x, 0) == {y:0}
        limit(sigmoid(x + {y:0}), x, oo) == 1; limit(tanh(x * {y:0}), x, oo) == sign({y:0})
        limit(softplus(x * {y:0}) / x, x, oo) == relu({y:0}); limit((1 + {y:0} / x)**x, x, oo) == exp({y:0})
        limit((lam**x - 1) / x, x, 0) == log(lam); limit(lam * log(lam) + {y:0}, lam, 0) == {y:0}
        limit(abs(lam) / lam * {y:0}, lam, 0) == {y:0}; limit(x * abs(x) + {y:0}, x, 0) == {y:0}
        limit((x**2 - {y:0}**2) / (x - {y:0}), x, {y:0}) == 2 * {y:0}; limit(exp(x) + {y:0} * x, x, oo) == oo
        limit(sigmoid({r:0}) * exp(x), x, -oo) == 0; limit(({y:0} * x + 1) / (x + 2), x, -oo) == {y:0}
        limit(softmax(v{I} / x), x, oo) == 1 / {I}; limit(logsumexp(x * v{I}) / x, x, oo) == max(v{I})
    """,
    "derivative": """
        diff({a}, x) == diff({a}, x); grad({a:0}, w{I}) == grad({a:0}, w{I})
        jacobian({a:J}, w{I}) == jacobian({a:J}, w{I}); hessian({a:0}, w{I}) == hessian({a:0}, w{I}).T
        diff({a:0}, x, y) == diff({a:0}, y, x); grad({a:0}, A{I}{J}) == grad({a:0}, A{I}{J})
    """,
    # `slope` is worked out by the rules of calculus, in the direction named.
    "calculus": """
        diff({a}, x) == slope({a}, x, 1); diff({a:0}, x) == slope({a:0}, x, 1)
        grad({a:0}, w{I}) @ v{I} == slope({a:0}, w{I}, v{I})
        grad({a:0}, w{I})[j{I}] == slope({a:0}, w{I}, eye({I})[j{I}])
        jacobian({a:J}, w{I}) @ v{I} == slope({a:J}, w{I}, v{I})
        sum(grad({a:0}, A{I}{J}) * B{I}{J}) == slope({a:0}, A{I}{J}, B{I}{J})
    """,
}

# Claims that hold for some contents of their holes and not for others.
GUESSES = {
    "equation": """
        {a} * {o} / {o} == {a}; sign({o})**2 == 1; where({o} > 0, {a}, {b}) == where({o} >= 0, {a}, {b})
        {o} == 0; 0 * log({a}) == 0; {a} / {o} == {a} * (1 / {o}); {o}**0 == 1
        log({o}**2) == 2 * log(abs({o}))
    """,
    "calculus": """
        diff(abs({o:0} * x), x) == {o:0} * sign({o:0} * x); diff(abs({o:0}) * x, x) == abs({o:0})
        diff(maximum(x, x + {o:0}), x) == 1; diff(sqrt({o:0}**2 + x**2), x) == x / sqrt({o:0}**2 + x**2)
        diff(sign({a:0}), x) == 0
        diff(where({t:0}, {a:0}, {b:0}), x) == where({t:0}, diff({a:0}, x), diff({b:0}, x))
        grad({a:0} * sum(p{I}), p{I}) == {a:0} + grad({a:0}, p{I}); diff({a:0} * t**2, t) == diff({a:0}, t)
    """,
    "inequality": """
        {a} >= 0; {n} > 0; {o}**2 > 0; {a} <= {b}; {p} >= 1; {a} != {b}; {o} != 0; {n} / {o}**2 >= 0
    """,
    "convexity": """
        convex({a:0}, x); convex({a:0}, w{I}); strictly_convex({h:0}, x); strictly_convex({h:0}, w{I})
        convex({h:0} * {k:0}, x); convex({h:0}**2, x); convex(1 / {z:0}**2, x); convex({h:0} - {k:0}, x)
        convex(where(x > 0, {h:0}, {k:0}), x); convex({h:0} + 1 / x**2, x) | x != 0; convex(-log(x**2), x)
    """,
    "monotonicity": """
        increasing({a:0}, x); increasing({y:0} * {r:0}, x); increasing(-1 / {r:0}, x)
        increasing(relu({r:0}), x)
        increasing(where(x > 0, {r:0}, {v:0}), x); increasing({r:0} * {v:0}, x)
        increasing({r:0}**2, x) | x**2 > 1
    """,
    "psd": """
        psd({a:II}); psd({S:II} @ {T:II}); psd({S:II} - {T:II}); psd(hessian({a:0}, w{I}))
        psd({S:II} * {T:II})
    """,
    "limit": """
        limit({a:0}, x, 0) == at({a:0}, x, 0); limit(exp(-x * {y:0}), x, oo) == 0
        limit({y:0} * x, x, oo) == oo
        limit(abs(x + {y:0}) / (x + {y:0}), x, 0) == sign({y:0}); limit(x / (x + {y:0}), x, 0) == 0
        limit(({a:0} - at({a:0}, x, 0)) / x, x, 0) == at(diff({a:0}, x), x, 0); limit(lam**{y:0}, lam, 0) == 0
    """,
}

# Any of these may be added to what is given: a true claim stays true.
CONDITIONS = """
    {I} == 1; {I} >= 2; {I} == 2; N > D; N == D; x > 0; x < y; x == 0; x == y; bit == 1; i{I} != j{I}
    w{I} > 0
    sum(w{I}) == 0; {t:0}; x**2 < 0; w{I} @ w{I} == 1; x**3 + y**3 == 2; sum(exp(w{I})) == 1
"""
