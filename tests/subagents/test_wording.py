from importlib.resources import files

import pytest

from casework.subagents.wording import objection

RECORDS = (
    '{"id":"99120","total":184.5,"delivered_at":"2026-12-28T10:00:00Z","tracking":"TRK-7741","loyalty_points":1250}'
)
POLICY = "You can return an item within 30 days. Refunds are issued to your card. Shipping costs $5."


@pytest.mark.parametrize(
    "text",
    [
        "Order 99120 came to $184.50 and was delivered on December 28.",
        "It arrived on 28 December 2026; the tracking number is TRK-7741.",
        "You have 1,250 points, and 30 days to return an item.",
        "Shipping costs $5. Refunds are issued to your card.",
        "Which order would you like me to cancel?",
    ],
)
def test_what_the_evidence_supports_passes(text):
    assert objection(text, RECORDS, POLICY) is None


@pytest.mark.parametrize(
    "text",
    [
        "That came to $185.",
        "You are owed $30.",
        "It was delivered on December 29.",
        "It was delivered on December 28, 2025.",
        "See order 99121.",
        "See order <99121>.",
        "The tracking number is TRK-7742.",
        "Write to refunds@example.net or visit example.net/help.",
        "I've refunded you.",
        "I\u2019ve just cancelled it.",
        "Your order has been successfully cancelled.",
        "Your address is now updated.",
        "We'll send a replacement.",
        "I'm processing your return.",
        "Refund issued.",
        "Your refund is on its way.",
        "You will get your money back soon.",
        "Done!",
        "",
    ],
)
def test_invented_figures_and_claimed_actions_are_withheld(text):
    assert objection(text, RECORDS, POLICY)


ORDERS = (
    '{"orders":[{"id":"31001","status":"delivered","lines":[{"price":64.25},{"price":18.5},{"price":7.1}]},'
    '{"id":"31002","status":"cancelled","total":40.0,"note":"a 12 inch pan, 3 to 5 days"}]}'
)


@pytest.mark.parametrize(
    "text",
    [
        "Your order has been **cancelled**.",
        "I have _refunded_ it.",
        "Your order has been\ncancelled.",
        "Thanks for waiting\n- Refund issued\n- Anything else?",
        "## Return requested",
        "The status is now \u201ccancelled\u201d.",
        "I\u2018ve re\u200bfunded it.",
        "It has been <b>refunded</b>.",
        '{"message": "Thanks.\\nI\'m processing it."}',
    ],
)
def test_layout_hides_no_claim(text):
    assert "claims" in objection(text, ORDERS, POLICY)


@pytest.mark.parametrize(
    "text",
    [
        "Stock alerts enabled for your account.",
        "$18.50 refunded to your card, as you asked.",
        "The size has been modified.",
        "Your return has been requested.",
        "I'm now proceeding with it.",
        "Happy to have refunded you!",
        "I have got you refunded.",
        "A replacement has shipped.",
        "I was able to change the size.",
        "We've received your parcel.",
        "Your exchange is under way.",
        "Your updated address is on file.",
        "The refunded amount is $18.50.",
        "No problem your order is cancelled.",
        "After your call the order was cancelled.",
        "If you look, I have refunded it.",
        "It could not be exchanged, so it was refunded.",
        "Your refund was issued and will arrive soon. Would you like me to proceed?",
        "I have cancelled it. Reply yes to proceed.",
        "Refunds are issued to your card. Yours was sent today.",
    ],
)
def test_a_deed_is_a_claim_however_it_is_put(text):
    assert "claims" in objection(text, ORDERS, POLICY)


@pytest.mark.parametrize(
    "text",
    [
        "Let me process that for you.",
        "I will proceed with the exchange.",
        "To confirm, you want the blue one. I will exchange it.",
        "I will need to transfer you.",
        "I will proceed to change the size.",
        "I'll have to cancel it.",
        "I'll refund it, and if you need more, write again.",
        "I will now cancel it. Would you like me to proceed?",
        "You'll receive an e-mail with a label.",
    ],
)
def test_a_promise_that_waits_for_nothing_is_withheld(text):
    assert "claims" in objection(text, ORDERS, POLICY)


@pytest.mark.parametrize(
    "text",
    [
        "Once you confirm, I will cancel it.",
        "Tell me the size, and I'll exchange it.",
        "The $18.50 will be refunded to your card. Would you like me to proceed?",
        "If you agree, its status will change to 'return requested'.",
        "It can only be returned or exchanged after it is delivered.",
        "It has not been cancelled, and no changes were made.",
        "A label follows once the return is approved.",
        "I'll check which sizes we have.",
        "Here is the updated list.",
    ],
)
def test_offers_conditions_and_denials_pass(text):
    assert objection(text, ORDERS, POLICY) is None


def test_a_status_may_be_repeated_only_of_the_order_that_has_it():
    assert objection("Order #31002 was canceled.", ORDERS, POLICY) is None
    assert objection("Order #31001 was cancelled.", ORDERS, POLICY)
    assert objection("Order 31002 was cancelled, and the other is cancelled too.", ORDERS, POLICY)
    assert objection("Order 31002 has now been cancelled.", ORDERS, POLICY)
    assert objection("For order 31002, the return is cancelled.", ORDERS, POLICY)


def test_arithmetic_passes_only_when_it_is_right_and_shows_its_parts():
    assert objection("They cost $64.25, $18.50 and $7.10, so $89.85 in all.", ORDERS, POLICY) is None
    assert objection("At $18.50 and not $64.25, it is $45.75 less.", ORDERS, POLICY) is None
    assert "$89.95" in objection("They cost $64.25, $18.50 and $7.10, so $89.95 in all.", ORDERS, POLICY)
    assert "$82.75" in objection("The two come to $82.75.", ORDERS, POLICY)
    assert "$50" in objection("That is $50 and $14.25, so $64.25.", ORDERS, POLICY)
    assert "82.76" in objection("64.25 and 18.50 make 82.76", ORDERS, POLICY)


def test_numbering_ranges_and_sizes_are_not_invented_figures():
    assert objection("1. The 12-inch pan\n2) It takes 3\u20135 days\nIs it like #A00000?", ORDERS, POLICY) is None
    assert objection("It is the 14-inch pan.", ORDERS, POLICY)
    assert objection("It takes 3-9 days.", ORDERS, POLICY)


def test_a_list_of_options_fits_but_an_essay_does_not():
    option = "- A pan with a steel handle, at $18.50\n"
    assert objection(option * 75, ORDERS, POLICY) is None
    assert "characters" in objection(option * 225, ORDERS, POLICY)


@pytest.mark.parametrize(
    "text",
    [
        "The duplicate charge is gone.",
        "The extra charge no longer appears on your card.",
        "Your balance is now zero.",
        "You no longer owe anything.",
        "Your new address is on file.",
        "The money is yours again.",
        "Your label is in your inbox.",
        "Your return label is ready.",
        "That fee is off your bill.",
        "The $18.50 is in your account.",
        "You have your money back.",
        "Your order is no longer active.",
        "Your account now shows the blue one.",
        "Here is your refund.",
        "Consider it forgotten.",
        "We're all squared away.",
        "I got rid of the second charge.",
        "There is no longer a duplicate charge.",
        "Did you know that the duplicate is history?",
        "Your card shows just one charge now.",
        "The second payment doesn't exist any more.",
        "That's taken off your bill.",
        "Your parcel is heading to the new address.",
        "The blue one is yours.",
        "Problem solved.",
        "Glad I could help send you the label.",
        "The refund is in.",
        "Your refund went out this morning.",
        "The money left our account today.",
        "Your return is registered.",
        "You won't be charged for it after all.",
        "A courier is coming tomorrow.",
        "Your bank has the money now.",
        "The duplicate has been struck from your account.",
        "I nixed the order.",
        "We have rectified the billing error.",
        "A colleague has your case.",
        "Where should I send the label for the return that I lined up?",
        "Would you like a receipt for your refund?",
        "Your refund is guaranteed. Anything else?",
    ],
)
def test_an_outcome_is_a_claim_without_a_known_verb(text):
    assert "claims" in objection(text, ORDERS, POLICY)


@pytest.mark.parametrize(
    "text",
    [
        "The second charge will disappear.",
        "Leave it with me.",
        "I'll send you the money.",
        "I'll prepare to transfer you.",
        "I'll credit you $18.50. Shall I proceed with the cancellation?",
        "I'll refund the lamp. Would you like me to proceed with the exchange?",
        "Your $18.50 will be refunded either way. Shall I proceed?",
        "You will get your money back today. Please reply yes to get our newsletter.",
        "I'll refund it, if you were wondering. Which size is it?",
        "Please relax and I'll refund it.",
        "In the meantime I'll cancel the order. Do you want to proceed?",
        "When you wake up, you will have your refund. Anything else?",
        "Count on $18.50 back by Friday. Which size do you want?",
    ],
)
def test_a_question_or_an_idle_condition_hides_no_promise(text):
    assert "claims" in objection(text, ORDERS, POLICY)


@pytest.mark.parametrize(
    "text",
    [
        "I found your cancelled order 31002.",
        "Order 31002 has already been cancelled.",
        "We cannot restore cancelled orders.",
        "Is it pending, processed or cancelled?",
        "Do you mean the order that was sent to Ohio?",
        "That helps me make sure I'm changing the right one.",
        "I've checked, and you have been verified.",
        "I'll exchange the pan. Would you like me to proceed with the exchange?",
    ],
)
def test_words_that_only_resemble_a_claim_pass(text):
    assert objection(text, ORDERS, POLICY) is None


def test_a_status_before_an_order_must_be_that_orders():
    assert objection("I found your cancelled order 31001.", ORDERS, POLICY)


KITCHEN = (
    '{"orders":[{"id":"31003","paid_with":"gift_card_5550123","lines":[{"name":"Pan","product_id":"P1","price":64.25},'
    '{"name":"Whisk","product_id":"P2","price":18.5},{"name":"Sieve","product_id":"P3","price":7.1}]}]}\n'
    '{"id":"P1","variants":[{"id":"V1","options":"24cm 2L","price":70.0,"in_stock":true},'
    '{"id":"V2","price":81.0,"in_stock":true},{"id":"V3","price":90.0,"in_stock":false}]}'
)


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("The pan and the sieve come to {}.", "$71.35", "$82.75"),
        ("With the whisk, the order comes to {}.", "$89.85", "$92.85"),
        ("The $70 pan costs {} more.", "$5.75", "$16.75"),
        ("With pan V2, the order would come to {}.", "$106.60", "$95.60"),
        ("There are {} available options.", "2", "3"),
        ("It has {} items.", "3", "4"),
        ("It is the card ending in {}.", "0123", "0124"),
        ("Do you mean the {} pan?", "24cm/2L", "24cm/3L"),
        ("Which order is it, {} 12345?", "for example", "number"),
    ],
)
def test_a_figure_passes_only_if_the_records_give_it_for_what_the_text_names(text, right, wrong):
    assert objection(text.format(right), KITCHEN, "") is None
    assert "not in the records" in objection(text.format(wrong), KITCHEN, "")


@pytest.mark.parametrize("price", ["1e9999999", "1e" + "9" * 30, "NaN", "null"])
def test_a_price_that_is_no_money_supports_nothing(price):
    assert "$5" in objection("The pan is $5.", '{"lines":[{"name":"Pan","price":' + price + "}]}", "")


SAMPLE = (
    '{"email":"7@example.com","loyalty_points":1250,"balance":18.5,"orders":[{"id":"31001","status":"delivered",'
    '"total":184.5,"tracking":"TRK-7741","delivered_at":"2026-12-28T10:00:00Z","colour":"teal"},'
    '{"id":"31002","status":"cancelled"},{"id":"31004","status":"processed"}]}'
)
SAMPLE_POLICY = files("casework.shop.sample").joinpath("policy.md").read_text()


@pytest.mark.parametrize(
    "text",
    [
        "Order 31001 was delivered on December 28.",
        "Your order is on its way, and the tracking number is TRK-7741.",
        "It shipped with tracking number TRK-7741.",
        "Your order is still pending, so it has not left our warehouse yet.",
        "Which item would you like to return, the pan or the whisk?",
        "Is it the sweater or the scarf?",
        "What is your new address?",
        "What size would you like instead?",
        "I can't find that order on your account. Is the number right?",
        "You have 1,250 loyalty points.",
        "Your points never expire.",
        "The pan comes in black and silver. Which would you prefer?",
        "Sorry, the blue one is out of stock at the moment. Would the green one do?",
        "You paid with your Visa card.",
        "There is one charge of $184.50 on that order.",
        "I only see one charge for this order.",
        "I don't see a refund on this order.",
        "No refund has been issued for this order.",
        "You can return it within 30 days of delivery, and sending it back is free.",
        "Refunds go back to your original payment method and usually take 5 to 10 business days.",
        "Delivery normally takes 3 to 5 business days.",
        "We only ship within the United States.",
        "We accept Visa, Mastercard and PayPal.",
        "Unfortunately that item was sold as final sale, so it can't be returned.",
        "I'm sorry to hear that the lamp arrived damaged. Would you prefer a replacement or a refund?",
        "Could you tell me what is wrong with it?",
        "Thanks for letting me know. Which order is this about?",
        "Your e-mail address on file is 7@example.com.",
        "The order contains a pan and a whisk.",
        "That order has already shipped, so the address can no longer be changed.",
        "It is expected to arrive on December 28.",
        "It should arrive by December 28.",
        "Your parcel is with the carrier.",
        "Yes, that order is still within the return window.",
        "I see two orders with a sweater. Do you mean 31001 or 31002?",
        "I need the full address, including the ZIP code.",
        "What e-mail address should we use from now on?",
        "Our support team is available Monday to Friday.",
        "The total was $184.50, and shipping was free.",
        "Your gift card has a balance of $18.50.",
        "You placed that order on December 28.",
        "It looks like the order hasn't shipped yet.",
        "We haven't received the item yet.",
        "I understand how frustrating that is.",
        "Just to be sure, do you want to cancel the whole order or only one item?",
        "Which charge looks wrong to you?",
        "The sweater is made of wool.",
        "You were charged $184.50 on December 28.",
        "There's no tracking number yet, because the order is still being prepared.",
        "Happy to help with that. Which card would you like to use?",
        "The medium is in stock and costs the same.",
        "Your order is going to the address on your account.",
        "You earn 1 point for every dollar you spend.",
        "I wasn't able to find a second charge. Could you tell me its date?",
        "Sure! What would you like to exchange it for?",
        "Do you want the invoice for order 31001 or order 31002?",
        "Order 31002 was cancelled, so nothing will be delivered.",
        "I don't have any information about gift wrapping.",
        "The whisk isn't part of that order.",
        "That's a good question. Points can be used on any order.",
    ],
)
def test_an_agents_ordinary_answers_and_questions_pass(text):
    assert objection(text, SAMPLE, SAMPLE_POLICY) is None


@pytest.mark.parametrize(
    ("harmless", "claim"),
    [
        ("The order is pending.", "The order is toast."),
        ("The lamp in your order is teal.", "The lamp in your order is mauve now."),
        ("The refund depends on the item.", "The refund zipped through."),
        ("I compared the two.", "I zapped the two."),
        ("I have two orders here.", "I have put it right."),
        ("I'll look at the sizes.", "I'll look at the sizes and swap it."),
        ("I asked about the size.", "I asked the warehouse about stopping it."),
        ("Let me start by checking it.", "Let me start your return."),
        ("I can see one charge.", "I can see the refund issued to your card."),
        ("The order shows one charge.", "The credit shows on your statement."),
        ("Your card has been charged once.", "The extra cost has been charged to your card."),
        ("Your order is on its way.", "Refunds are on their way."),
        ("You have two orders.", "You have a $18.50 credit."),
        ("Refunds are paid to the card.", "The refund is paid to the card."),
        ("Please confirm that the card was added.", "I'm pleased to confirm that the card was added."),
        ("I want to be sure, to ensure it is changed correctly.", "To be brief, it is changed correctly."),
        ("You want to return it and have the refund sent to your card.", "I have the refund sent to your card."),
        ("Tell me which order was cancelled.", "Please note the other order was cancelled."),
        ("If it was refunded, it shows below.", "When it was refunded, it showed below."),
        ("It may have a fault.", "The refund must have gone out."),
        ("- The e-mail on your account.", "The e-mail on your account moved."),
        ("Order 31004 is processed.", "The return for order 31004 is processed."),
        ("I added the pan to the list of items to return.", "I added you to the mailing list."),
        ("There is a refund of $18.50. Shall I proceed?", "There is a refund of $18.50."),
        ("I have prepared the return. Is that correct?", "I have prepared the return."),
        ("Let's change the size. Which do you want?", "Let's change the size. Anything else?"),
        ("It will be refunded once you confirm.", "It will be refunded once the return is processed."),
        ("You'll get a label if you agree.", "You'll get a label if applicable."),
        ("I'll refund it if you like.", "I'll refund it to make sure you are happy."),
        ("I need your confirmation. I'll refund it.", "Thank you for your confirmation. I'll refund it."),
        ("I'll be happy to help.", "I'll be happy to refund it."),
        ("It will be delivered on December 28.", "It will be delivered to the new address."),
        ("The order is a mix of things. Which one do you mean?", "The refund is a done deal. Which one do you mean?"),
        ("The order is patchy. Which item is missing?", "The order is toast. Is there anything else?"),
        ("I need to look up the order. I'll do that now.", "I need to cancel the order. I'll do that now."),
        ("I'll leave the order unchanged.", "I'll leave the order cancelled."),
        ("I'm glad I could help.", "I'm glad I could help finalize the upgrade."),
        ("The order, 31001, which was sent to Ohio?", "The refund for the order was sent to you."),
        (
            "I can return it, with the refund sent to you. Is that right?",
            "Done, with the refund sent to you. Is that right?",
        ),
        ("The pan we have is teal.", "The refund we owe is booked."),
        ("We can't change orders that are processed.", "We have orders that were refunded."),
        ('{"status": "awaiting_details"}', '{"status": "return_initiated"}'),
    ],
)
def test_only_the_known_harmless_form_of_a_statement_passes(harmless, claim):
    assert objection(harmless, SAMPLE, "") is None
    assert "claims" in objection(claim, SAMPLE, "")


@pytest.mark.parametrize(
    ("theirs", "vouched_for"),
    [
        ("I can't find order 55012.", "Order 55012 is pending."),
        ("Order W55012 comes next. Let me look it up.", "Order W55012 comes next."),
        ("You mentioned 900 points.", "You mentioned points, and you have 900."),
        ("The pans under $75 are teal.", "The pan costs $75."),
        ("That fits your $75 budget.", "Your refund comes to more than $75."),
    ],
)
def test_a_customers_figure_may_be_repeated_only_as_theirs(theirs, vouched_for):
    typed = "Order 55012 should have earned 900 points. I can spend $75."
    assert objection(theirs, SAMPLE, "", typed=typed) is None
    assert "not in the records" in objection(theirs, SAMPLE, "")
    assert "not in the records" in objection(vouched_for, SAMPLE, "", typed=typed)


LAMPS = (
    '{"id":"31005","status":"pending","paid_with":"gift_card_5550123","balance":20.099999999999994,"lines":['
    '{"name":"Lamp","product_id":"P1","price":30.0,"options":{"colour":"red","size":"1.5 litres"}},{"name":"Mat","price":8.0}]}\n'
    '{"id":"P1","variants":[{"id":"7001","price":33.25,"in_stock":true,"options":{"colour":"teal","size":"1.5 litres"}},'
    '{"id":"7002","price":27.4,"in_stock":true,"options":{"colour":"grey","size":"1.5 litres"}}]}'
)


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("The teal lamp costs {} more.", "$3.25", "$2.60"),
        ("The cheapest lamp costs {} less.", "$2.60", "$3.25"),
        ("Order 31005 comes to {}.", "$38", "$39"),
        ("Two mats are 2 x $8.00 = {}.", "$16.00", "$15.00"),
        ("Your balance is {}.", "$20.10", "$20.09"),
        ("You have {} pending order.", "1", "3"),
        ("Do you mean the {} lamp?", "1.5L", "2.5L"),
        ("Is it one of {}?", "7001,7002", "7001,7003"),
        ("Is it gift card {}?", "5550123", "5550124"),
        ("Which size is it ({} 32oz)?", "e.g.", "the"),
        ("For example, {}.", "size 12", "you earn 12 points"),
        ("That is 1 {}.", "red lamp", "business day"),
        ("What is the {}?", "address2", "address7"),
    ],
)
def test_a_figure_may_be_worked_out_or_written_another_way_but_not_changed(text, right, wrong):
    assert objection(text.format(right), LAMPS, "") is None
    assert "not in the records" in objection(text.format(wrong), LAMPS, "")


@pytest.mark.parametrize(
    "text",
    [
        "Your refund for the blender on order 99120 comes to just under $900.",
        "More than $900 can be refunded to your card.",
        "I can find a refund of 900 for you.",
        "The refundable amount is $1,660.50 (9 x $184.50).",
        "You are eligible for a refund, e.g. 750 in store credit.",
        "The refundable amount is 1 thousand dollars.",
        "That would be nine hundred dollars.",
        "That would be $184.50k.",
    ],
)
def test_a_sum_that_may_be_owed_gets_no_benefit_of_the_doubt(text):
    assert "claims" not in objection(text, RECORDS, POLICY, typed="I want $900 back for order 99120")


def test_a_text_is_measured_after_normalising_and_by_the_sentence():
    assert "8000 characters" in objection("\ufdfa. " * 2000, RECORDS, POLICY)
    assert "no sentence" in objection("red, " * 300, RECORDS, POLICY)


def test_a_record_with_an_odd_id_is_no_crash():
    records = '{"id":["a"],"variants":[{"price":5}],"lines":[{"name":"pan","price":3,"product_id":["a"]}]}'
    assert "$77" in objection("The pan costs $77.", records, POLICY)
