import pytest

from casework.shop import Customer
from helpers import VISA


@pytest.fixture
async def buyer(shop):
    """A customer with no orders yet."""
    await shop.add(Customer(id="B", name="Customer B", email="b@example.com", payment_methods=[VISA], tier="Gold"))
    return "B"


@pytest.fixture
def say(start, buyer):
    """Sends messages in one conversation, and gives the last turn. The coordinator is `say.support`."""

    async def send(*texts, customer_id=buyer, **options):
        if options or not hasattr(send, "support"):
            send.support = await start(**options)
        for text in texts:
            turn = await send.support.handle(text, conversation_id=customer_id, customer_id=customer_id)
        return turn

    return send
