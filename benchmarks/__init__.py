"""Benchmarks run as the tests do, without the user's variables. Only an installer may be given USERS_VARIABLES."""

from review_pipeline_tests import USERS_VARIABLES

__all__ = ["USERS_VARIABLES"]
