"""Real servers, and the client run against them, for the integration tests."""

from .database import Database, wait_until
from .oracle import assert_refused, assert_same_as_copy
from .server import Server

__all__ = ["Database", "Server", "assert_refused", "assert_same_as_copy", "wait_until"]
