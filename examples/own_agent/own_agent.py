"""An Agent SDK app of your own, with casework's billing tools. The model is scripted, so it needs no key."""

import asyncio

from claude_agent_sdk import query

from casework.coordinator import Coordinator
from casework.scenarios.scripted_model import ScriptedModel
from casework.shop.sample import SampleShop


async def main() -> None:
    async with ScriptedModel() as model, Coordinator(shop=SampleShop(), database="sqlite://") as support:

        async def run_agent(customer_id: str, message: str, **call: dict[str, object]):
            toolbox = support.toolbox("billing", customer_id=customer_id)
            toolbox.add_message(message)
            options = toolbox.for_agent_sdk()  # Or pass your own options, to have the tools added to them.
            options.env = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "scripted"}
            model.play({"agent": [call, {"text": "Is there anything else?"}]})
            async for _ in query(prompt=message, options=options):
                pass
            [action] = await support.actions(toolbox.conversation_id)
            print(f"{action.tool}: {action.status}. {action.verdicts[0].reason}")
            return toolbox

        # A denial: the order is someone else's.
        await run_agent(
            "C-48213", "Refund order 88450.", process_refund={"customer_id": "C-48213", "order_id": "88450"}
        )

        # A confirmation: only your code can give the customer's yes.
        paypal = {"order_id": "99188", "method_id": "paypal"}
        toolbox = await run_agent("C-48213", "Pay for my kettle with PayPal.", change_payment_method=paypal)
        [question] = await toolbox.questions()
        print(question.text, (await toolbox.confirm(question.id)).reply, sep="\n")

        # An approval: $920 is above the limit, so it waits in a handoff.
        await run_agent(
            "C-61002", "I was charged twice.", process_refund={"customer_id": "C-61002", "order_id": "88450"}
        )
        [handoff] = await support.handoffs()
        refund = await support.supervisor("day shift").approve(handoff.id)
        print(f"{refund.tool}: {refund.status}, {refund.amount}.")


if __name__ == "__main__":
    asyncio.run(main())
