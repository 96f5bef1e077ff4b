"""Medusa 2 as a shop, through its Admin API."""

from .api import MedusaError
from .shop import MedusaShop

__all__ = ["MedusaError", "MedusaShop"]
