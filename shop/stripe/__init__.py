"""Stripe as the part of a shop that keeps its money. Needs the `stripe` extra."""

from .payments import StripePayments, StripeRequestError

__all__ = ["StripePayments", "StripeRequestError"]
