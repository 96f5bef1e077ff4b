"""Counts the one-time codes that each recipient has been sent."""

import sqlalchemy as sa

from ..schema import code_sends
from .base import Table


class Codes(Table):
    def allow(self, recipient: str, now: float, *, per_hour: int) -> bool:
        """Counts one more code for the recipient, unless they have had their share."""
        self._locks.take("shop", "codes")
        self._connection.execute(code_sends.delete().where(code_sends.c.sent_at < now - 3600))
        sent = self._connection.execute(sa.select(sa.func.count()).where(code_sends.c.recipient == recipient))
        if sent.scalar_one() >= per_hour:
            return False
        self._connection.execute(code_sends.insert(), {"recipient": recipient, "sent_at": now})
        return True
