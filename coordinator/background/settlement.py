"""Finds out what came of a write whose answer was lost."""

import logging
from datetime import timedelta
from functools import partial
from typing import cast

import anyio

from ...gates import lifecycle
from ...gates.order_queue import SHOP_WRITE_SECONDS
from ...ledger import Action
from ...shop.protocols import Settlement
from ..conversation.conversation import Conversation
from ..conversation.schedule import SETTLE_AFTER, can_settle, is_listed_by_key, is_too_soon_to_settle
from ..runtime import Runtime
from .payouts import as_listed
from .resume import resume

logger = logging.getLogger("casework")

RESEND_WITHIN = timedelta(hours=1)


async def settle(conversation: Conversation, action: Action) -> Action:
    """Asks the provider first, since it may have forgotten the key and would then pay again."""
    runtime = conversation.runtime
    assert action.sent_at is not None
    if not can_settle(action, runtime) or is_too_soon_to_settle(action, runtime):
        return action
    try:
        found = await _as_found(runtime, action)
    except Exception as error:
        logger.warning("The shop could not say what came of %s: %s", action.id, type(error).__name__)
        return action
    if found.status == "unknown":
        if runtime.clock() < action.sent_at + RESEND_WITHIN:
            result = await resume(conversation, found)
            return result.action if result and result.action and result.action.status == "executed" else action
        if runtime.clock() <= action.updated_at + SETTLE_AFTER:  # The last sending may still be on its way.
            return action
        found = lifecycle.settled(found, "failed", runtime.clock())
    await runtime.ledger.transact(partial(lifecycle.store, action=found))
    return found


async def _as_found(runtime: Runtime, action: Action) -> Action:
    if is_listed_by_key(action, runtime):
        return await as_listed(runtime, action)
    with anyio.fail_after(SHOP_WRITE_SECONDS):
        receipts = [await cast(Settlement, runtime.shop).find_write(key) for key in action.open_keys]
    return lifecycle.answered(action, [receipt or "unknown" for receipt in receipts], runtime.clock())
