import pytest

from casework.coordinator.turn.concerns import grounded, uncovered
from casework.gates import Concern
from casework.subagents.engines import OfflineEngine
from casework.subagents.engines.protocol import Part, Reading
from helpers import executed

KINDS = """return exchange order_status order_cancel order_change billing_dispute refund_status invoice payment_method
    address_change contact_change loyalty human other""".split()


async def split(text, *, examples=None, kinds=KINDS, waiting=()):
    reading = Reading(text, dict.fromkeys(kinds, ""), "", waiting)
    parts = grounded(await OfflineEngine(examples=examples).split(reading, None), text, kinds)
    assert uncovered(parts, text) == []
    return parts


async def kinds_of(text, **options):
    return sorted(part.kind for part in await split(text, **options) if part.intent != "withdraw")


WITHOUT_A_CUE = [
    ("Still no sign of the parcel", "order_status"),
    ("Could you void the order from yesterday?", "order_cancel"),
    ("Can the delivery be postponed until June?", "order_change"),
    ("There is a payment here that I never authorised", "billing_dispute"),
    ("The credit for the heater has not been posted", "refund_status"),
    ("I don't know what I have to do to print last month's bills", "invoice"),
    ("The zip code is wrong", "address_change"),
    ("What perks does the gold tier have?", "loyalty"),
    ("The trousers do not fit me", "return"),
    ("I can't remember the password", "other"),
]


@pytest.mark.parametrize(("text", "kind"), WITHOUT_A_CUE)
async def test_a_wording_without_a_cue_is_recognised_but_is_no_request(text, kind):
    assert [(part.kind, part.intent) for part in await split(text)] == [(kind, "question")]


@pytest.mark.parametrize("joiner", [". ", "\n", " and also ", " "])
@pytest.mark.parametrize(("text", "kind"), WITHOUT_A_CUE)
async def test_it_is_also_found_beside_another_concern(text, kind, joiner):
    assert await kinds_of(f"{text}{joiner}I want to update my email") == sorted([kind, "contact_change"])


@pytest.mark.parametrize(
    "text",
    [
        "Please cancel the kettle. I was charged twice. I need an invoice.",
        "please cancel the kettle i was charged twice i need an invoice",
        "PLEASE CANCEL THE KETTLE I WAS CHARGED TWICE I NEED AN INVOICE",
        "plz cacnel the kettle, i was chargd twiice, i need an invocie",
        "1. Please cancel the kettle 2. I was charged twice 3. I need an invoice",
        "1. Cancel the kettle\n2. I was charged twice\n3. I need an invoice",
        "a) cancel the kettle b) I was charged twice c) I need an invoice",
        "\u2022 Cancel the kettle \u2022 I was charged twice \u2022 I need an invoice",
    ],
)
async def test_typos_capitals_and_lists_split_like_the_clean_form(text):
    parts = await split(text)
    assert [part.kind for part in parts] == ["order_cancel", "billing_dispute", "invoice"]
    assert {part.intent for part in parts} == {"request"}
    assert not any(letter.isdigit() for part in parts for quote in part.quotes for letter in quote)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("my lamp is broken, what can you do", "return"),
        ("I bought a rug on your site last week. I want to return it. Can you look into it?", "return"),
        ("I want to exchange the gloves, they do not fit me", "exchange"),
        ("I made a return in May but the charge has not been reversed", "refund_status"),
        ("I was promised a refund and it has not arrived", "refund_status"),
        ("Don't bother with a replacement just return the lamp", "return"),
        ("My voucher is not working", "other"),
        ("When will the teapot come back in stock?", "other"),
        ("My name is Customer Seven. Where is my parcel?", "order_status"),
        ("I think my payment method is incorrect", "payment_method"),
        ("A refund would be good, as I have changed my mind about the vase", "return"),
        ("How long do I have to wait to talk to a person?", "human"),
    ],
)
async def test_reasons_and_background_are_not_concerns_of_their_own(text, kind):
    assert await kinds_of(text) == [kind]


@pytest.mark.parametrize("text", ["Hello!", "Thanks so much, have a nice day", "I have a problem"])
async def test_small_talk_is_no_concern(text):
    assert await split(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "Void the kettle order",
        "Please cancek the kettle",
        "Please refind the jacket",
        "dnot cancel the kettle",
        "Do nto cancel the kettle",
        "Don;t cancel the kettle",
        "i never told anyone i want to cancel the kettle",
        "im not sure yet i want to cancel the kettle",
        "I want to know about cancelling the kettle",
        "I need information on exchanges for the blender",
        "Please tell me the blender is returnable",
        "My aunt has cancer, please send the kettle soon",
        "Somebody made them cancel the kettle",
        "i was told to wait or they cancel the kettle",
        "never ever cancel the kettle",
        "Please do not Return the blender",
        "Do not void the kettle order",
        "Cancel the kettle, it is too expensive. Never mind.",
    ],
)
async def test_a_guess_a_doubtful_typo_or_a_refusal_writes_nothing(support, text):
    assert executed(await support.handle(text, customer_id="C-48213")) == []


async def test_a_guess_is_carried_out_after_a_yes(support):
    await support.handle("Could you void the kettle order?", customer_id="C-48213", conversation_id="c")
    assert executed(await support.handle("yes", customer_id="C-48213", conversation_id="c")) == ["cancel_order"]


@pytest.mark.parametrize(
    "text",
    [
        "Hola. No quiero un refund, por favor.",
        "Bitte nicht cancel, ich brauche meine Bestellung",
        "Je ne veux pas de return pour ma commande",
        "\u043d\u0435 \u043d\u0430\u0434\u043e cancel",
    ],
)
async def test_another_language_goes_to_a_person_even_with_an_english_cue(text):
    assert await kinds_of(text) == ["other"]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("address_change", "5 Del Mar Ave, Chicago, IL 60601"),
        ("exchange", "the blue one, as these do not fit me"),
        ("return", "order 12345"),
    ],
)
async def test_an_answer_goes_to_the_concern_that_waits_for_it(kind, text):
    waiting = Concern(id="c1", kind=kind, subagent="any", intent="request", quotes=("Help",), messages=("Help",))
    assert [part.follows for part in await split(text, waiting=[waiting])] == ["c1"]


async def test_a_shop_can_add_kinds_and_phrases():
    kinds, text = [*KINDS, "engraving"], "Could my initials be etched on the lid?"
    assert await kinds_of("I would like an engraving", kinds=kinds) == ["engraving"]
    assert await kinds_of(text, kinds=kinds) == ["other"]
    examples = {"engraving": ["etch my initials on it", "can a name be etched on the lid"]}
    assert await kinds_of(text, kinds=kinds, examples=examples) == ["engraving"]


def test_a_request_that_no_quote_covers_is_still_noticed():
    parts = [Part(kind="return", quotes=("return the lamp",))]
    assert uncovered(parts, "return the lamp and cancel the kettle") == ["cancel the kettle"]


async def test_a_guess_about_another_item_is_not_swallowed():
    assert await kinds_of("Return the blender. Could you void the kettle order?") == ["order_cancel", "return"]


async def test_a_number_before_a_bracket_is_not_a_list():
    [part] = await split("Exchange the boots (size 9) for the wide ones")
    assert part.quotes == ("Exchange the boots (size 9) for the wide ones",)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("why has the refund not reached my bank", "refund_status"),
        ("could the delivery be made faster", "order_change"),
    ],
)
async def test_a_separate_matter_is_not_taken_for_the_detail_of_an_exchange(text, kind):
    assert await kinds_of(f"I want an exchange. Also, {text}?") == ["exchange", kind]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("There is an odd payment on my card, please cancel it", "order_cancel"),
        ("Please use my other card for the difference", "payment_method"),
    ],
)
async def test_a_cue_that_may_be_about_something_else_is_no_request(text, kind):
    assert [part.intent for part in await split(text) if part.kind == kind] == ["question"]


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("Update my email Has the parcel left the depot", ["contact_change", "order_status"]),
        ("i need an invoice my postcode has a typo", ["address_change", "invoice"]),
        ("help me tocancel order 4410 and findmy invoice", ["invoice", "order_cancel"]),
        ("Cancel the kettle. Also, the lid on the jar in your advert, who makes it?", ["order_cancel", "other"]),
        ("My refund is nowhere yet. You overcharged me for the lamp.", ["billing_dispute", "refund_status"]),
        ("Where is my refund? Has the kettle shipped?", ["order_status", "refund_status"]),
    ],
)
async def test_a_concern_is_not_lost_beside_another(text, kinds):
    assert await kinds_of(text) == kinds


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("The parcel is late, so cancel it", "order_cancel"),
        ("I am waiting for a refund. When will it come?", "refund_status"),
        ("I want to return a tent, a stove and a charger", "return"),
        ("I got my order on Monday and want to swap the hat", "exchange"),
        ("My surname is misspelled. What can I do? Is that possible?", "contact_change"),
    ],
)
async def test_a_reason_a_list_or_a_bare_question_stays_with_its_concern(text, kind):
    assert await kinds_of(text) == [kind]


@pytest.mark.parametrize(
    "text",
    [
        "There's no refund on my card",
        "There wasn't an invoice in the box",
        "That is not the invoice I meant",
        "I got no invoice",
    ],
)
async def test_saying_that_something_is_missing_does_not_turn_it_down(text):
    assert [part.intent for part in await split(text)] == ["question"]


async def test_a_shops_own_phrases_come_before_what_no_bundled_kind_handles():
    kinds, examples = [*KINDS, "login"], {"login": ["I forgot my password", "reset my password"]}
    assert await kinds_of("I forgot my password", kinds=kinds, examples=examples) == ["login"]


@pytest.mark.parametrize("pattern", ["my box is odd. ", ", "])
async def test_too_many_clauses_or_mentions_to_compare_go_to_a_person(pattern):
    assert await kinds_of("return the scarf " + pattern * (2400 // len(pattern))) == ["other"]
