import pytest

from helpers import an_order, executed, statuses


@pytest.mark.parametrize(
    "text",
    [
        "Hi! The blender showed up cracked so I'd like to send it back. I also see two charges for it on my card. "
        "Oh and could you ship my next order to 12 Elm Street, Denver, CO 80202?",
        "1) return the blender, it's broken 2) you double charged me 3) my upcoming order should go to 12 Elm St., Denver, CO 80202",
        "i want to retrun my blender i was charged twice for it send my next order to 12 elm street denver co 80202",
        "The blender needs to go back, my bank statement lists it twice, and for my next order, use 12 Elm Street, Denver, CO 80202",
        "Three things: return my blender. I was charged twice but only got one. My kettle should go to 12 Elm St, Denver, CO 80202",
        "BLENDER BROKEN. RETURN IT. CHARGED TWICE. NEW ADDRESS FOR MY NEXT ORDER: 12 ELM STREET, DENVER, CO 80202",
        "Hello,\r\n\r\n- my blender is defective, I need to return it\r\n- my card was billed two times\r\n"
        "- please deliver the kettle to:\r\n12 Elm Street\r\nDenver, CO 80202\r\n\r\nThanks,\r\nC",
        "Redirect my pending order to 12 Elm Street, Denver, CO 80202, refund the duplicate payment on #99120, and start a "
        "return for the damaged blender.",
    ],
)
async def test_other_wordings_of_the_three_concerns(support, shop, text):
    turn = await support.handle(text, customer_id="C-48213")
    assert statuses(turn) == dict.fromkeys(("return", "billing_dispute", "address_change"), "resolved")
    assert executed(turn) == ["change_order_address", "process_refund", "start_return"]
    assert await shop.refunded() == [184.5]
    address = (await shop.order("99188")).address
    assert (address.line1[:9].lower(), address.city.lower(), address.postal_code) == ("12 elm st", "denver", "80202")


@pytest.mark.parametrize(
    "text",
    [
        "Don't cancel it",
        "I'm not asking for a refund.",
        "I don't want to return the blender",
        "dont return or exchange the blender",
        "No need to cancel, I just want to know when the kettle ships",
        "Please don't refund the double charge yet",
        "I was not charged twice",
        "Return the blender. Actually, never mind.",
        "A return is not needed for the blender",
        "Don't change my address to 12 Elm Street, Denver, CO 80202",
        "My friend returned her blender last year",
        "I want to return my toaster",
        "Please return my call about the blender.",
        "The wrong address 12 Elm Street, Denver, CO 80202 is on my account, please remove it.",
        "I moved out of 12 Elm Street, Denver, CO 80202. Please update my address.",
        "Please change my billing address to 12 Elm Street, Denver, CO 80202.",
        "Please send the label to 12 Elm Street, Denver, CO 80202.",
    ],
)
async def test_nothing_is_proposed_that_was_refused_or_not_raised(support, text):
    assert (await support.handle(text, customer_id="C-48213")).actions == ()


@pytest.mark.parametrize(
    "text",
    [
        "I might return the blender",
        "If the blender leaks again, I want to return it",
        "How do I return the blender?",
        "I need to return an item",
        "I want to double check the payment for the blender",
        "My blender is broken",
        "My blender is broken and I want a refund",
        "I have completed a return for the blender",
        "Does it cost anything to return the blender?",
        "Who pays shipping when I return the blender?",
        "Return the blender? No thanks.",
        "I wanted to return the blender, but it works now.",
        "I was charged twice for the blender but my bank already reversed it.",
        "I was charged twice for the blender. Don't do anything yet.",
        "I was charged twice for the blender and I have a $200 overdraft limit",
    ],
)
async def test_an_unclear_wish_gets_an_offer(support, text):
    turn = await support.handle(text, customer_id="C-48213")
    assert [action.status for action in turn.actions] == ["awaiting_confirmation"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I don't want a refund, just tell me where my kettle is", {"order_status": "resolved"}),
        ("My blender is broken and I was charged twice", {"return": "needs_customer", "billing_dispute": "resolved"}),
        ("Return the blender and can you sponsor our local team", {"return": "resolved", "other": "handed_off"}),
        ("Return the blender and close my account.", {"return": "resolved", "other": "handed_off"}),
        ("Don't cancel my kettle, just tell me where it is.", {"order_status": "resolved"}),
        ("I have the receipt and want to return the blender.", {"return": "resolved"}),
        ("Return the blender.\nThanks\nCharged twice as well", {"return": "resolved", "billing_dispute": "resolved"}),
        (
            "Return the blender. Please use 12 Elm Street, Denver, CO 80202 for my next order.",
            {"return": "resolved", "address_change": "resolved"},
        ),
        (
            "I was charged twice for the blender. Send my $42 kettle to 12 Elm Street, Denver, CO 80202.",
            {"billing_dispute": "resolved", "address_change": "resolved"},
        ),
        ("(1" * 1200, {"other": "handed_off"}),
        ("return, " * 1200, {"other": "handed_off"}),
        ("not " + "to or " * 300 + "x return", {"return": "needs_customer"}),
        ("Quiero devolver la licuadora", {"other": "handed_off"}),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_no_concern_is_swallowed_by_another(support, text, expected):
    assert statuses(await support.handle(text, customer_id="C-48213")) == expected


@pytest.mark.parametrize(
    "text",
    [
        "I'd like $120 back on order 77310",
        "refund 120 for #77310",
        "Give me back $120 for order 77310",
        "Refund 120,00 dollars for the jacket",
        "Please refund a total of $120 for order 77310.",
        "Please refund order 77310 for 120.",
        "I'd like a refund worth $120 for order 77310",
        "Please refund 120,00 on #77310",
        "Refund $80 plus $40 shipping for order 77310",
    ],
)
async def test_the_sum_is_read_however_it_is_typed(support, text):
    [blocked] = (await support.handle(text, customer_id="C-50771")).handoff.blocked_actions
    assert (blocked.requested_amount.minor, blocked.eligible_amount.minor) == (12000, 8000)


@pytest.mark.parametrize(
    "text", ["Refund my jacket, I had a $10 coupon", "Refund the jacket, 120 dollars", "Refund $50 for the jacket"]
)
async def test_a_sum_that_is_unclear_or_smaller_is_confirmed_first(support, text):
    [action] = (await support.handle(text, customer_id="C-50771")).actions
    assert action.status == "awaiting_confirmation"


@pytest.mark.parametrize(
    "text",
    [
        "I bought a scarf and a sweater, and I would like to return the sweater",
        "The scarf is nice but the sweater is baggy, I want to return it",
        "Please return everything but the scarf",
        "Return the sweater but keep the scarf",
        "I want to return the sweater. The scarf is really nice.",
        "I want to return the sweater because it doesn't match the scarf",
    ],
)
async def test_with_another_item_named_the_one_in_the_request_is_only_offered(support, text):
    [action] = (await support.handle(text, customer_id="C-82555")).actions
    assert (action.status, action.arguments["line_ids"]) == ("awaiting_confirmation", ["L1"])


@pytest.mark.parametrize("text", ["Return the sweater that came with the scarf", "return the sweater, scarf stays"])
async def test_several_items_go_back_at_once_only_from_a_bare_list(support, text):
    assert executed(await support.handle(text, customer_id="C-82555")) == []


async def chat(support, *messages, customer="C-48213"):
    return [await support.handle(text, customer_id=customer, conversation_id="c") for text in messages][-1]


@pytest.mark.parametrize("text", ["Please return the sweater. Oops, I meant the scarf.", "Return the scarf or sweater"])
async def test_a_correction_or_a_choice_of_items_is_asked_about(support, text):
    assert (await chat(support, text, customer="C-82555")).actions == ()
    [action] = (await chat(support, "the scarf", customer="C-82555")).actions
    assert action.arguments["line_ids"] == ["L2"]


@pytest.mark.parametrize(
    "text",
    [
        "Send me the invoice for the blender. The kettle was a present.",
        "I am moving to 12 Elm Street, Denver, CO 80202, but don't update it yet",
        "We are moving to 12 Elm Street, Denver, CO 80202 in October",
        "Change my address to 12 Elm Street, Denver, CO 80202 next month",
        "Stop billing me twice",
        "I didn't expect to get billed twice",
        "I do not have my refund",
        "Why haven't you refunded the double payment?",
    ],
)
async def test_a_second_order_a_later_time_or_a_complaint_gets_an_offer(support, text):
    assert [action.status for action in (await chat(support, text)).actions] == ["awaiting_confirmation"]


@pytest.mark.parametrize(
    ("customer", "text", "expected"),
    [
        ("C-48213", "You billed me twice and my kettle is overdue", ["billing_dispute", "order_status"]),
        ("C-48213", "Return the blender and does the kettle whistle?", ["other", "return"]),
        ("C-48213", "Return the blender, then cancel my account", ["other", "return"]),
        ("C-48213", "No need to cancel, my kettle is taking ages though", ["order_status"]),
        ("C-48213", "What is the state of my order", ["order_status"]),
        ("C-48213", "I have an issue with my blender", ["other"]),
        ("C-48213", "Where is my kettle? My postal code is 80302.", ["order_status"]),
        ("C-48213", "Please cancel my return", ["return"]),
        ("C-50771", "I posted the jacket back, still no money. Return the boots.", ["refund_status", "return"]),
        ("C-82555", "No need to return the sweater. The scarf has a hole.", ["other"]),
    ],
)
async def test_each_matter_is_answered_and_lends_its_item_to_no_other(support, customer, text, expected):
    turn = await chat(support, text, customer=customer)
    assert sorted(statuses(turn)) == expected
    assert "99188" not in [action.order_id for action in turn.actions]


@pytest.mark.parametrize(
    ("customer", "text"),
    [
        ("C-48213", "A friend of mine got a refund for her blender"),
        ("C-48213", "Was I charged twice for the kettle?"),
        ("C-82555", "Cancel all my orders but the sofa"),
    ],
)
async def test_nobody_is_asked_to_approve_what_was_not_requested(support, customer, text):
    assert (await chat(support, text, customer=customer)).actions == ()


@pytest.mark.parametrize(
    ("messages", "said"),
    [
        (["Return the blender", "Sorry, please undo that return"], "can't take it back myself"),
        (["Return the blender", "Where should I post it?"], "any post office"),
        (["Cancel the kettle", "No, wait"], "I won't cancel"),
        (["Cancel the kettle", "I'll keep it"], "I won't cancel"),
        (["Cancel the kettle", "Yes, never mind the kettle"], 'Reply "yes"'),
        (["I need to return something", "Never mind the packaging, I mean the blender"], 'Reply "yes"'),
        (["Which address do you have on file?"], "400 Pine Street"),
    ],
)
async def test_a_follow_up_is_answered_and_writes_nothing(support, messages, said):
    turn = await chat(support, *messages)
    assert (said in turn.reply, executed(turn)) == (True, [])


async def test_a_new_default_address_leaves_orders_alone(support):
    await support.handle("I need to change my address", customer_id="C-48213", conversation_id="c")
    turn = await support.handle("it's 5 Oak Ave Apt 4B, Portland, OR 97201", customer_id="C-48213", conversation_id="c")
    assert executed(turn) == ["change_default_address"]


async def test_an_old_order_is_found_by_its_item(support, shop):
    await shop.add(*(an_order(f"5000{n}", 10, charges=1) for n in range(30)))
    assert executed(await support.handle("I was charged twice for my blender", customer_id="C-48213")) == [
        "process_refund"
    ]


@pytest.mark.parametrize(
    ("customer", "text"),
    [
        ("C-48213", "I was charged twice for jeans"),
        ("C-48213", "I was charged twice for my new jeans"),
        ("C-48213", "I bought sandals on Monday. I was charged twice."),
        ("C-48213", "I got charged twice at a petrol station"),
        ("C-48213", "Sandals: charged twice"),
        ("C-48213", "Examplecorp charged me twice"),
        ("C-48213", "I was charged twice for shipping"),
        ("C-48213", "I was charged twice, 30,00 each time"),
        ("C-48213", "My order number is 5550123. I want to return the blender."),
        ("C-48213", "I want to return the blender that I bought for $59."),
        ("C-48213", "I want to return the blender and get it in white"),
        ("C-48213", "Please return all my orders except the blender, which I use daily."),
        ("C-48213", "Please return jeans from order 99120"),
        ("C-48213", "I want to return the blender lid"),
        ("C-48213", "I want to return the red blender"),
        ("C-48213", "Please return the whisk that came with the blender"),
        ("C-48213", "I want to return the whisk. It came with my blender."),
        ("C-48213", "I got the blender on Monday. I also bought some jeans, and I want to return them."),
        ("C-48213", "Please send my jeans to 12 Elm Street, Denver, CO 80202"),
        ("C-48213", "Send me the invoice from last spring"),
        ("C-82555", "I want to return the scarp"),
        ("C-82555", "Please send my order to 12 Elm Street, Denver, CO 80202"),
        ("C-70344", "Send me the invoice for the floor lamp"),
    ],
)
async def test_what_may_be_another_item_or_order_is_asked_about(support, customer, text):
    turn = await support.handle(text, customer_id=customer)
    assert executed(turn) == []
    assert "needs_customer" in statuses(turn).values()


async def test_a_misspelt_item_is_not_left_out(support):
    [action] = (await support.handle("Return the scarf and the swetaer", customer_id="C-82555")).actions
    assert (action.status, action.arguments["line_ids"]) == ("executed", ["L1", "L2"])


@pytest.mark.parametrize(
    ("text", "status", "said"),
    [
        ("I want to return these sandals", "needs_customer", "couldn't match that"),
        ("Cancel order 55555", "needs_customer", "Your recent orders are 31002 (sofa)"),
        ("Where are my sandals?", "resolved", "couldn't match that"),
        ("Where is my order?", "resolved", "The delivery date for the headphones"),
        ("Tracking says my parcel was delivered but it never came", "handed_off", "Order 31001"),
        ("Where is my order, has it been delivered?", "resolved", "Order 31001"),
        ("Where is my order for zip code 80302?", "resolved", "Order 31003"),
        ("Where is the refund for my return?", "handed_off", "can't see a return"),
        ("Why haven't you refunded me?", "handed_off", "We refunded $70.00"),
        ("I was charged for something that I never ordered", "handed_off", "sorry about that charge"),
        ("Please refund the shipping fee", "handed_off", "sorry about that charge"),
        ("I want a refund", "needs_customer", "Which order"),
        ("Please add a scarf to my order", "handed_off", "can't add or remove items"),
        (
            "I need to change my phone number. My account id is 2025550100",
            "needs_customer",
            "What's the new phone number?",
        ),
    ],
)
async def test_the_reply_speaks_to_what_was_asked(support, text, status, said):
    turn = await support.handle(text, customer_id="C-82555")
    assert ([concern.status for concern in turn.concerns], turn.actions) == ([status], ())
    assert said in turn.reply
    assert ("couldn't match" in turn.reply) == ("sandals" in text)


async def test_an_item_that_is_not_found_beside_one_that_is_gets_a_question(support):
    turn = await support.handle("Return the sweater and the sandals", customer_id="C-82555")
    assert executed(turn) == ["start_return"]
    assert "couldn't find the other item" in turn.reply


async def test_an_address_that_cannot_be_read_is_not_asked_for_again(support):
    for text in ("Please update my address", "7 Lake Road, Pune, Maharashtra 411001, India"):
        turn = await support.handle(text, customer_id="C-48213", conversation_id="c")
    assert statuses(turn) == {"address_change": "handed_off"}


async def test_two_questions_about_orders_can_be_told_apart(support):
    turn = await support.handle("I want to return my sandals and cancel my tent.", customer_id="C-82555")
    assert "the return from" in turn.reply
    assert "like to cancel" in turn.reply


@pytest.mark.parametrize(
    ("messages", "done"),
    [
        (["Please send me an invoice", "both"], ["send_invoice"] * 2),
        (["Please update my address", "12 Elm Street, Denver, CO", "80202"], ["change_default_address"]),
        (["Send my kettle to 12 Elm Street, Denver, CO", "80202"], ["change_order_address"]),
        (["Please correct my name", "Customer Seven", "yes"], ["change_contact"]),
    ],
)
async def test_a_short_answer_completes_the_request(support, messages, done):
    turns = [await support.handle(text, customer_id="C-48213", conversation_id="c") for text in messages]
    assert executed(turns[-1]) == done


ELM = "12 Elm Street, Denver, CO 80202"


@pytest.mark.parametrize(
    "text",
    [
        "got billed twice",
        "why did you take the payment twice, fix it",
        "How come I paid twice? Please sort this out.",
        "Can you refund the second charge?",
        "You billed me twice. Why?",
    ],
)
async def test_a_report_of_a_double_charge_is_refunded_at_once(support, text):
    assert executed(await chat(support, text)) == ["process_refund"]


@pytest.mark.parametrize(
    "text",
    [
        "how come you billed me twice",
        "did you bill me twice",
        "Why would a payment go out twice?",
        "Could you tell me why I paid twice",
        "You billed me twice, right?",
        "I hope I was not billed twice",
        "I'm worried that I will be billed twice",
        "Why did you bill me twice? Don't fix it yet.",
        "My cash withdrawal was debited twice",
        "My transfer went through twice",
        "The restaurant billed me twice",
    ],
)
async def test_a_question_about_a_double_charge_or_one_made_elsewhere_gets_the_records_and_an_offer(
    support, shop, text
):
    turn = await chat(support, text)
    assert ("2 charges for order 99120" in turn.reply, "blender" in turn.reply) == (True, True)
    assert await shop.refunded() == []
    assert executed(await chat(support, "yes")) == ["process_refund"]


@pytest.mark.parametrize(
    ("customer", "text"),
    [("C-70344", "You billed me twice for the lamp"), ("C-82555", "The restaurant billed me twice")],
)
async def test_a_double_charge_that_is_not_on_record_reaches_a_person_with_nothing_to_approve(support, customer, text):
    turn = await chat(support, text, customer=customer)
    assert (turn.actions, turn.handoff.blocked_actions, turn.handoff.refund_amount) == ((), (), None)
    assert turn.handoff.recommended_action.startswith("The records support no refund")


@pytest.mark.parametrize(
    "text",
    [
        "I need more time to return the blender",
        "I'd like to see the rules for returning the blender",
        "I am tempted to return the blender",
        "My aunt wants me to return the blender",
        "I need to return the blender to my neighbour",
        f"Someone changed my address to {ELM}",
        f"My sister's new address is {ELM}",
        f"My kettle was delivered to {ELM}",
        f"I changed my address with the bank to {ELM}",
        f"Please confirm my new address is {ELM}",
        f"why is my kettle going to {ELM}",
        "I am attaching the invoice for the blender",
        "I need to pay the invoice for the blender",
        "Please stop sending invoices for the blender",
    ],
)
async def test_a_wish_for_something_else_near_a_cue_writes_nothing(support, text):
    assert executed(await chat(support, text)) == []


@pytest.mark.parametrize(
    ("text", "done"),
    [
        ("I have decided to return the blender", "start_return"),
        ("I'd really like you to open a return for the blender", "start_return"),
        ("Could you please e-mail me a copy of the invoice for the blender", "send_invoice"),
        (f"My address has changed to {ELM}", "change_default_address"),
        (f"I'd like my kettle sent to {ELM}", "change_order_address"),
    ],
)
async def test_a_roundabout_request_is_still_carried_out(support, text, done):
    assert executed(await chat(support, text)) == [done]


@pytest.mark.parametrize(
    ("customer", "messages", "said"),
    [
        ("C-48213", ["Return the blender. Is it free?"], "Sending it back is free"),
        ("C-48213", ["Return the blender. How long will the refund take?"], "5 to 10 business days"),
        ("C-48213", ["Do you accept PayPal?"], "We accept Visa"),
        ("C-48213", ["Do points expire?"], "do not expire"),
        ("C-48213", ["List all my orders"], "99188 (kettle), 99120 (blender)"),
        ("C-48213", ["Which card did I use for the kettle?"], "Order 99188 was paid with your Visa"),
        ("C-48213", ["Which e-mail do you have for me?"], "c-48213@example.com"),
        ("C-48213", ["Change the payment for the kettle, it shows PayPal"], "Which saved payment method"),
        ("C-48213", ["I'd like a refund for the blender"], 'tell me "return the blender"'),
        ("C-48213", ["I'd like a refund for the blender", "yes"], "I can open a return for the blender"),
        ("C-48213", ["The blender is broken", "I'd rather have a new one"], "I won't open a return"),
        ("C-48213", ["The blender is broken", "I'd rather have a new one"], "for the blender (black)"),
        ("C-82555", ["The sweater is too small, can I get a large"], "the sweater (green, large)"),
        ("C-82555", ["Return the sweater, and put the refund on my gift card"], "back the way you paid"),
        ("C-50771", ["I want a refund for the jacket, I didn't like it"], 'tell me "refund order 77310"'),
    ],
)
async def test_what_the_records_or_the_policy_answer_needs_no_person(support, customer, messages, said):
    turn = await chat(support, *messages, customer=customer)
    assert (said in turn.reply, turn.handoff) == (True, None)


async def test_a_refund_for_an_item_that_is_kept_is_a_persons_decision(support):
    turn = await chat(support, "I'd like a refund for the blender", "I want to keep it, but it is noisy")
    assert [action.status for action in turn.actions] == ["awaiting_approval"]


@pytest.mark.parametrize(
    "text",
    [
        "Return the blender. Actually no, I'll hang on to it.",
        "return the blender. nvm",
        "return the blender actually no",
        "I want to return the blender. Edit: changed my mind",
        "Return the blender. Cancel that.",
        "Return the blender, sorry I mean exchange it for white",
        "Return the blender and send me the invoice for it. Forget all of that.",
        "I was charged twice for the blender. I've already filed a chargeback.",
        "Return the blender as long as I get a full refund",
        "I want to return the blender. Only if it's free though.",
        "I want to return the blender or get it repaired",
        "Return shipping for the blender is too expensive",
        "Invoice for the blender was received, thanks",
        "Please send the blender back to me",
        "Thanks for fixing the duplicate charge on my blender",
        "I paid twice as much as my neighbour for the blender",
        f"Send my kettle to {ELM}. Sorry, I meant number 14.",
        f"Send my kettle to {ELM}. It's unit 7B.",
        f"I no longer live at {ELM}. Please update my address.",
        f"My address is wrong, it says {ELM}",
        f"Please change my address. {ELM} is my old one.",
    ],
)
async def test_what_is_taken_back_conditional_or_only_spoken_of_is_asked_about(support, text):
    turn = await chat(support, text)
    assert (executed(turn), "needs_customer" in statuses(turn).values()) == ([], True)


@pytest.mark.parametrize(
    ("text", "done"),
    [
        ("I want to return the blender, I changed my mind. Sorry!", "start_return"),
        ("Return the blender, the lid is missing", "start_return"),
        ("You billed me twice, refund it or I'll call my bank", "process_refund"),
        (f"Send the kettle to {ELM} but keep my default address as is", "change_order_address"),
        (f"Send the kettle to {ELM} just this once, not for future orders", "change_order_address"),
        (f"Send my kettle to {ELM}, don't change my account address", "change_order_address"),
        (f"Change my default address to {ELM}. Leave the kettle order as it is", "change_default_address"),
    ],
)
async def test_an_aside_neither_stops_a_request_nor_widens_it(support, text, done):
    assert [(action.tool, action.status) for action in (await chat(support, text)).actions] == [(done, "executed")]


@pytest.mark.parametrize(
    ("customer", "messages"),
    [
        ("C-82555", ["Return order 31001 minus the scarf"]),
        ("C-82555", ["Return everything in 31001 besides the scarf"]),
        ("C-82555", ["I want to return order 31001", "I already gave the scarf away"]),
        ("C-50771", ["Refund the jacket as store credit"]),
        ("C-50771", ["Refund half of the jacket"]),
    ],
)
async def test_another_item_sum_or_account_than_the_one_meant_is_not_written(support, customer, messages):
    turn = await chat(support, *messages, customer=customer)
    assert (executed(turn), list(statuses(turn).values())) == ([], ["needs_customer"])


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("Change my email to new7@example.com, not old7@example.com", "new7@example.com"),
        ("Change my phone to 303-555-0142. My old one was 303-555-0199", "303-555-0142"),
        ("Change the kettle to copper, not blue", "kettle-3"),
    ],
)
async def test_the_choice_that_was_ruled_out_is_not_offered(support, text, offered):
    [action] = (await chat(support, text)).actions
    assert offered in str(action.arguments)


@pytest.mark.parametrize(
    "text",
    [
        "Return the scarf. My headphones are broken.",
        "Return the scarf and unsubscribe me from your emails",
        "Return the scarf. Your driver was rude.",
        "Return the scarf. Do you offer gift wrap?",
    ],
)
async def test_a_second_matter_that_no_playbook_settles_reaches_a_person(support, text):
    turn = await chat(support, text, customer="C-82555")
    assert ([action.arguments["reason"] for action in turn.actions], bool(turn.handoff)) == (["unwanted"], True)


@pytest.mark.parametrize(("days", "asked"), [(3, False), (7, True)])
async def test_sending_it_back_is_suggested_only_within_the_shops_own_window(start, shop, monkeypatch, days, asked):
    async def policy():
        return f"## Returns\nYou can return an item within {days} days of delivery."

    monkeypatch.setattr(shop, "policy", policy)
    turn = await chat(await start(), "I'd like a refund for the blender")
    assert ("send the blender back" in turn.reply, turn.handoff is None) == (asked, asked)
