"""`pytest --logitproof`. Every pytest run in the environment loads this, so it only adds the option."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("logitproof").addoption(
        "--logitproof",
        action="store_true",
        help="run each claim of the configured cases and documents as a test",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("logitproof"):
        from logitproof.pytest_claims import Claims

        config.addinivalue_line("markers", "logitproof: a claim of a case file or a document")
        config.pluginmanager.register(Claims(config))
