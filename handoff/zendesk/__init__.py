"""Zendesk as a destination for handoffs."""

from .tickets import Zendesk

__all__ = ["Zendesk"]
