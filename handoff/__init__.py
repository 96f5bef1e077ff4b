"""The record that a person takes a case from."""

from .build import Case, Referral, build_handoff
from .destinations.protocol import DeliveryError, Destination, Event
from .record import BlockedAction, Handoff

__all__ = ["BlockedAction", "Case", "DeliveryError", "Destination", "Event", "Handoff", "Referral", "build_handoff"]
