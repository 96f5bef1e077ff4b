"""One customer's data: exported, or erased."""

from datetime import UTC, datetime
from typing import Any

from ..handoff import Handoff
from ..ledger import Books, privacy
from .inputs import InputError, check_id
from .runtime import Setup


async def conversations(setup: Setup, customer_id: str) -> list[dict[str, Any]]:
    def collect(books: Books) -> list[dict[str, Any]]:
        return [
            {
                "id": each,
                "messages": [x | {"received_at": _iso(x["received_at"])} for x in privacy.messages_in(books, each)],
                "updates": [{"created_at": _iso(row.created_at), "text": row.text} for row in books.updates(each)],
                "handoffs": [
                    Handoff.model_validate(x).model_dump(mode="json") for x in privacy.handoffs_in(books, each)
                ],
            }
            # What an unproved guest typed may be someone else's, so it is erased with the customer but not given to them.
            for each in privacy.conversations_of(books, customer_id, None)
        ]

    check_id("customer id", customer_id)
    return await setup.ledger.read(collect)


async def erase(setup: Setup, customer_id: str) -> None:
    check_id("customer id", customer_id)
    customer = await setup.shop.customer(customer_id)
    email, now = customer.email if customer else "", setup.clock()
    if not customer and not await setup.ledger.read(lambda books: privacy.conversations_of(books, customer_id, None)):
        raise InputError(f"neither the shop nor the ledger has a customer {customer_id}")
    if not await setup.ledger.transact(lambda books: privacy.erase(books, customer_id, email, now)):
        raise InputError(
            f"{customer_id} has a turn running, or an action that is unknown or undecided; settle that first"
        )
    await setup.ledger.database.forget_old_pages()


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
