"""The playbooks for the account subagent's concerns. They propose; the gates decide."""

import re

from ... import answers
from ...result import Notice
from ...tools.account import EMAIL, PHONE
from . import cues
from .desk import Desk, Playbook, is_pending
from .details import addresses, is_doubtful
from .said import named_lines
from .targets import orders_meant

_FOR_AN_ORDER = re.compile(
    r"\b(?:order|package|parcel|shipment|next delivery|redirect|(?:send|ship|deliver) (?:it|them|(?:my|the) (?!future|mail|orders))|"
    r"(?<!orders should )(?<!orders )(?:go|goes|sent|shipped|delivered) to|address (?:for|of|on) (?:my|the) (?!account|profile|future))\b"
)
_NOT_THE_NEW_DETAIL = re.compile(
    rf"(?i)\b(?:id|order|account|old(?: phone| email| one)?|from|not|instead of)(?: number)?(?: is| was)?[ :#]*"
    rf"(?:{EMAIL.pattern}|{PHONE.pattern})"
)
_ACCOUNT = r"(?:default|account|future|profile|on file|from now on)"
_LEFT_ALONE = re.compile(
    rf"(?i)\b(?:not(?: for| on| as)?|keep|leave)(?: my| the)?(?: address| one)?(?: on my)? {_ACCOUNT}"
    r"|\b(?:keep|leave) (?:my|the) \w+(?: order)?(?= as i| alone| where)"
)
_ASKS_WHAT_IS_ON_FILE = re.compile(r"\b(?:what|which) (?:\w+ )?address (?:do you have|have you got|is on)\b")
_ASKS_WHICH_EMAIL = re.compile(r"\b(?:what|which) email(?: address)? (?:do you have|have you got|is on)\b")
_CONTACT_FIELDS = {"email": r"email", "phone": r"phone|mobile|cell", "name": r"\b(?:sur)?name\b"}


async def _address(desk: Desk) -> None:
    if re.search(r"\bbilling address|\b(?:remove|delete)\b", desk.words):
        await desk.escalate("Only a delivery address can be set automatically.", "Make the change by hand.")
        return
    if desk.customer.address and len(desk.concern.quotes) == 1 and _ASKS_WHAT_IS_ON_FILE.search(desk.words):
        desk.tell([Notice("status.address_on_file", {"address": str(desk.customer.address)})])
        return
    pending = [order for order in desk.assignment.orders.values() if is_pending(order)]
    # The first message says what to change. Follow-ups give the address, or pick an order.
    request = _LEFT_ALONE.sub("", desk.said.spelled(" ".join(desk.said.opening_quotes)))
    words, numbered = cues.plain(request), bool(desk.said.order_numbers(request))
    named = any(named_lines(order, request) for order in desk.assignment.orders.values())
    for_order = bool(numbered or named or _FOR_AN_ORDER.search(words))
    if re.search(r"\bnext\b", words) and not numbered and not pending:
        for_order = False
    for_account = not for_order or re.search(rf"\b{_ACCOUNT}\b", words)
    maybe_account = re.search(r"(?:update|change) my address\b(?! (?:on|for|of))|\bmoved\b", words)

    # An address may come in pieces: the street first, and the postal code once it is asked for.
    texts = (*reversed(desk.concern.quotes), ", ".join(desk.concern.quotes[-2:]) if desk.concern.asked else "")
    written = next(filter(None, map(addresses, texts)), [])
    typed, doubtful = (
        [each.model_dump() for each in written],
        desk.unsure or any(is_doubtful(each, desk.concern.messages[-1]) for each in written),
    )
    desk.unsure = doubtful
    on_file = desk.customer.address
    differs = on_file and any(order.address != on_file for order in pending)
    if on_file and differs and not typed and not for_account and re.search(r"my (?:new|default|home) address", words):
        typed = [on_file.model_dump()]
    if not typed and desk.concern.asked and re.search(r"(?s)\d.*[,\n].*\d{4}", desk.concern.quotes[-1]):
        await desk.escalate("The new address is in a form that cannot be read automatically.", "Set it by hand.")
        return
    if len(typed) != 1:
        desk.ask("ask.address")
        return
    desk.postal_code = typed[0]["postal_code"]
    for order in await orders_meant(desk, is_pending) if for_order else []:
        # "My order" may be the one that has left already.
        on_its_way = any(each.status in ("processing", "shipped") for each in desk.assignment.orders.values())
        desk.unsure |= desk.guessed and on_its_way and not re.search(r"\b(?:next|pending|upcoming)\b", words)
        await desk.propose("change_order_address", order_id=order.id, address=typed[0])
    if for_account or maybe_account:
        desk.unsure = doubtful or not for_account
        await desk.propose("change_default_address", address=typed[0])


async def _contact(desk: Desk) -> None:
    if len(desk.concern.quotes) == 1 and _ASKS_WHICH_EMAIL.search(desk.words):
        desk.tell([Notice("status.email_on_file", {"email": desk.customer.email})])
        return
    text, changes = _NOT_THE_NEW_DETAIL.sub("", "\n".join(desk.concern.quotes)), {}
    if emails := [each for each in EMAIL.findall(text) if each.lower() != desk.customer.email.lower()]:
        changes["email"] = emails[-1]
    if re.search(r"phone|mobile|cell|number", desk.words) and (phones := PHONE.findall(EMAIL.sub("", text))):
        changes["phone"] = phones[-1]
    if name := re.search(r"(?i:\bmy name\b.{0,30}?\b(?:to|should be|is now)) ((?:[A-Z][\w'-]+ ?){2,4})", text):
        changes["name"] = name[1].strip()
    elif (
        desk.concern.asked
        and re.search(r"\bname\b", desk.words)
        and re.fullmatch(r"(?:[A-Z][\w'-]+ ?){2,4}", desk.concern.quotes[-1])
    ):
        changes["name"], desk.unsure = desk.concern.quotes[-1].strip(), True
    for field, value in changes.items():
        await desk.propose("change_contact", field=field, value=value)
    about = [field for field, cue in _CONTACT_FIELDS.items() if re.search(cue, desk.words)]
    if not changes and about == ["name"] and desk.concern.asked:
        await desk.escalate("The customer wants their name corrected.", "Confirm the spelling and correct it.")
    elif not changes:
        about = [field for field in about if field != "name"] or about
        desk.ask(f"ask.contact.{about[0]}" if len(about) == 1 else "ask.contact")


async def _loyalty(desk: Desk) -> None:
    about_points = re.search(r"\b(?:po\w+ts?|balance|rewards?|loyalty)\b", desk.words)
    if balance := answers.loyalty(desk.customer) if about_points else []:
        desk.tell(balance)
    beyond = r"\b(?:redeem|use|spend|missing|wrong|add|transfer|cancel|join|upgrade|not|why|member\w*)\b"
    if not balance or re.search(beyond, desk.words):
        await desk.escalate("Only the points balance can be looked up automatically.")


PLAYBOOKS: dict[str, Playbook] = {
    "address_change": _address,
    "contact_change": _contact,
    "loyalty": _loyalty,
}
