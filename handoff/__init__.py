"""The handoff record, and the destinations that it is sent to."""

from .destinations.protocol import DeliveryError, Destination, Event
from .record import BlockedAction, Handoff

__all__ = ["BlockedAction", "DeliveryError", "Destination", "Event", "Handoff"]
