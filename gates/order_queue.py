"""Writes on one order go one at a time, across processes, and each is weighed on records that show those before it.

The ledger is the queue. Both checks run under the customer's lock, in the transaction that would record the write.
"""

from collections.abc import Iterator
from datetime import timedelta

from ..ledger import Action, Transaction
from .proposal import Evidence
from .records import Records

SHOP_WRITE_SECONDS = 20

# A write that ended this long before the order was read is taken to show in it, whatever two machines' clocks say.
_CLOCKS_AGREE_WITHIN = timedelta(minutes=1)


class OrderChangedError(Exception):
    """The order has to be read again."""


class OrderBusyError(Exception):
    """Another write on the order is at the shop."""


def check_fresh(evidence: Evidence, records: Records) -> None:
    since = evidence.read_at - _CLOCKS_AGREE_WITHIN
    ended = [each for each in _on_order(evidence) if each.status in ("executed", "unknown") and each.updated_at > since]
    if records.note_writes(ended):
        raise OrderChangedError


def check_free(tx: Transaction, evidence: Evidence) -> None:
    for action in _on_order(evidence):
        if action.status == "pending" and _is_being_sent(tx, action, evidence):
            raise OrderBusyError


def _on_order(evidence: Evidence) -> Iterator[Action]:
    return (action for action in evidence.history if evidence.order and action.order_id == evidence.order.id)


def _is_being_sent(tx: Transaction, action: Action, evidence: Evidence) -> bool:
    """Otherwise its process has died, and it is as good as unknown."""
    if row := tx.conversations.get(action.conversation_id):
        return row.held_until > evidence.now.timestamp()
    return evidence.now < action.updated_at + timedelta(seconds=SHOP_WRITE_SECONDS)
