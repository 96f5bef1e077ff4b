"""Checks, run under pytest, that a shop keeps the promises of its protocols."""

from .read_checks import ReadChecks
from .write_checks import WriteChecks

__all__ = ["ShopConformance"]


class ShopConformance(WriteChecks, ReadChecks):
    """Subclass it as `Test…` in a test file, and write `shop_with`."""
