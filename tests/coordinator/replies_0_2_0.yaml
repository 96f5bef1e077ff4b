# Everything that casework says in its own words. To reword or translate, keep the entries that you change in a
# replies.yaml beside your subagent files. Words in braces are filled in from the ledger and the shop's records.
locale: en_US

# A tool's entries: `what` completes "Shall I …?", `done` follows the write, and `already` answers a repeat of it.
# A middle word narrows an entry to one case.
start_return.what: open a return for the {items} from order {order}
start_return.done: >-
  I've opened a return for the {items} from order {order}, reference {reference}. {instructions}
  Your refund for the return follows once it reaches us.
start_return.chosen.what: open a return for the {items} from order {order}, to be refunded to your {method}
start_return.chosen.done: >-
  I've opened a return for the {items} from order {order}, reference {reference}. {instructions}
  Your refund goes to your {method} once the return reaches us.
start_return.already: A return is already open for the {items} from order {order}.
start_return.return_received.already: We've already received the {items} back from order {order}.
start_return.exchanged.already: An exchange is already under way for the {items} from order {order}.

exchange_items.what: exchange the {items} from order {order} for the {replacements}, at no extra cost
exchange_items.dearer.what: exchange the {items} from order {order} for the {replacements}, and charge the {amount} difference to your {method}
exchange_items.cheaper.what: exchange the {items} from order {order} for the {replacements}, and refund the {amount} difference to your {method}
exchange_items.done: >-
  I've set up the exchange of the {items} from order {order} for the {replacements}, reference {reference}. {instructions}
exchange_items.dearer.done: >-
  I've set up the exchange of the {items} from order {order} for the {replacements}, reference {reference}, and
  charged the {amount} difference to your {method}. {instructions}
exchange_items.cheaper.done: >-
  I've set up the exchange of the {items} from order {order} for the {replacements}, reference {reference}, and
  refunded the {amount} difference to your {method}. {instructions}
exchange_items.already: An exchange is already under way for the {items} from order {order}.
exchange_items.return_open.already: A return is already open for the {items} from order {order}.
exchange_items.return_received.already: We've already received the {items} back from order {order}.

change_order_items.what: change order {order} to the {replacements}, at no extra cost
change_order_items.dearer.what: change order {order} to the {replacements}, and charge the {amount} difference to your {method}
change_order_items.cheaper.what: change order {order} to the {replacements}, and refund the {amount} difference to your {method}
change_order_items.done: Order {order} now has the {replacements}.
change_order_items.dearer.done: Order {order} now has the {replacements}, and I've charged the {amount} difference to your {method}.
change_order_items.cheaper.done: Order {order} now has the {replacements}, and I've refunded the {amount} difference to your {method}.
change_order_items.already: Order {order} already has the {replacements}.

cancel_order.what: cancel order {order} ({items}) and refund {amount}
cancel_order.unpaid.what: cancel order {order} ({items})
cancel_order.done: >-
  I've cancelled order {order} ({items}) and refunded {amount} the way you paid. It usually shows within 5 to 10
  business days.
cancel_order.unpaid.done: I've cancelled order {order} ({items}).
cancel_order.payout_failed: Order {order} is cancelled, but I'm sorry to say that our payment provider couldn't deliver your refund of {unpaid}.
cancel_order.already: Order {order} is already cancelled.

process_refund.what: refund {amount} on order {order}
process_refund.duplicate_charge.what: refund the duplicate charge of {amount} on order {order}
process_refund.returned_item.what: refund {amount} for the returned {items} from order {order}
process_refund.done: >-
  I've refunded {amount} on order {order} to your {method}. It usually shows within 5 to 10 business days.
process_refund.duplicate_charge.done: >-
  You were charged twice for order {order}, and I'm sorry about that. I've refunded the extra {amount} to your
  {method}; it usually shows within 5 to 10 business days.
process_refund.returned_item.done: >-
  I've refunded {amount} for the returned {items} from order {order} to your {method}. It usually shows within 5 to 10
  business days.
process_refund.already: We've already refunded {amount} on order {order}.
process_refund.duplicate_charge.already: The duplicate charge of {amount} on order {order} has already been refunded.
process_refund.returned_item.already: We've already refunded {amount} for the {items} from order {order}.

send_invoice.what: e-mail the invoice for order {order}
send_invoice.done: I've sent the invoice for order {order} to {email}.
send_invoice.already: The invoice for order {order} already went to {email} today. It may be in your spam folder.

change_payment_method.what: move the {amount} for order {order} to the {method}
change_payment_method.done: Order {order} is now paid with your {method}, and the earlier payment goes back to you.
change_payment_method.already: Order {order} is already paid with your {method}.

change_default_address.what: change the default address to {address}
change_default_address.done: I've changed your address for future orders to {address}.
change_default_address.already: Your address is already {address}.

change_order_address.what: send order {order} ({items}) to {address}
change_order_address.done: Order {order} ({items}) will now go to {address}.
change_order_address.already: Order {order} ({items}) is already going to {address}.

change_contact.email.what: change the account's e-mail to {value}
change_contact.phone.what: change the account's phone number to {value}
change_contact.name.what: change the account's name to {value}
change_contact.email.done: I've changed your e-mail to {value}.
change_contact.phone.done: I've changed your phone number to {value}.
change_contact.name.done: I've changed your name to {value}.
change_contact.already: We already have {value} on your account.

# For any tool that has no entry of its own.
action.what: "{tool}"
action.done: "That's done: {what}. {instructions}"
action.payout_pending: >-
  I've arranged to {what}. Our payment provider hasn't sent the money yet, and I'll let you know when it has. {instructions}
action.payout_made: Our payment provider has now sent your {amount} for order {order}. It usually shows within 5 to 10 business days.
action.payout_failed: I'm sorry, our payment provider couldn't deliver your refund of {unpaid} for order {order}.
action.already: "That was already done: {what}."
action.under_way: I'm already working on an earlier request to {what}, so I haven't repeated it.
action.confirm: Shall I {what}? Reply "yes" to confirm.
action.offer: I can {what}. Reply "yes" if you'd like me to.
action.needs_code: To {what}, I need a code from you.
action.approval: A colleague has to decide before we can {what}, so that hasn't happened yet.
action.more_than_eligible: >-
  You asked for {requested} on order {order}, and our records support {eligible}. A colleague has to decide on that,
  so nothing has been refunded yet.
action.failed: I tried to {what}, but it didn't go through.
action.unknown: I tried to {what}, but got no confirmation, so I can't say yet whether it went through.
action.withdrawn: All right, I won't {what}.
action.rejected: I'm sorry, a colleague has looked into it, and we can't {what}.
action.lapsed: I had no answer in time, so I didn't {what}. Just ask again if you still want that.

denied.order_not_found: I can't find order {order} on your account. Could you check the number?
denied.order_pending: Order {order} hasn't shipped yet, so there's nothing to send back. I can cancel or change it if you like.
denied.order_processing: Order {order} is already being packed, so I can't do that now. Once it arrives, ask me about a return.
denied.order_shipped: Order {order} is already on its way, so I can't do that now. Once it arrives, ask me about a return.
denied.order_delivered: Order {order} has already been delivered, so it's too late for that. You can ask me about a return.
denied.order_cancelled: Order {order} is cancelled, so I can't do that.
denied.order_locked: I'm sorry, order {order} has already had a change, return or exchange, so I can't {what}.
denied.final_sale: I'm sorry, we can't take back the {items} from order {order}, as that was a final sale.
denied.window_closed: >-
  I'm sorry, order {order} was delivered on {delivered_on}, and we take items back for {days} days. If something is
  wrong with it, tell me and I'll ask a colleague to look.
denied.out_of_stock: I'm sorry, {options} is out of stock. Would you like another option?
denied.low_balance: Your {method} has {balance} on it, which doesn't cover {charged}. Would you like to pay another way?
denied.other: I'm sorry, I can't {what}.

status.pending: Order {order} ({items}) hasn't shipped yet.
status.processing: Order {order} ({items}) is being packed.
status.shipped: Order {order} ({items}) is on its way.
status.delivered: Order {order} ({items}) is marked as delivered.
status.delivered_on: Order {order} ({items}) is marked as delivered on {delivered_on}.
status.cancelled: Order {order} ({items}) is cancelled.
status.expected: The delivery date for the {items} is {expected_on}.
status.address: The delivery address for order {order} is {address}.
status.address_on_file: The address on your account is {address}.
status.email_on_file: The e-mail address on your account is {email}.
status.paid_with: Order {order} was paid with your {method}.
status.sending_back: "For the {items} from order {order}, reference {reference}: {instructions}"
status.no_match: I couldn't match that to an item in your recent orders, so here is what I can see.
status.tracking: The tracking number is {tracking}.
status.old_address: >-
  Order {order} is still going to {address}. To redirect it, tell me "send order {order} to my new address".

refund.issued: We've refunded {amount} on order {order}.
refund.issued_on: We refunded {amount} on order {order} on {issued_on}. Refunds usually show within 5 to 10 business days.
refund.pending: A refund of {amount} on order {order} is with our payment provider, which hasn't sent it yet.
refund.failed: A refund of {amount} on order {order} didn't go through.
refund.awaits_item: The refund for the {items} from order {order} follows once the return reaches us.
refund.received: We've received the {items} back from order {order}.
refund.owed: We owe you {amount} on order {order}, which hasn't been refunded yet.
refund.ask_for_it: To have it paid, tell me "refund order {order}".
refund.same_way: I can only send the refund back the way you paid.
refund.no_return: I can't see a return on your recent orders.
refund.none: I can't see a refund on order {order}.
charges.one: I can see one charge of {amount} for order {order}.
charges.several: I can see {count} charges for order {order}, {amount} in all, against an order total of {total}.
charges.duplicate: That is the order for the {items}.
charges.only_one: If your statement shows a second, it may be a hold that hasn't cleared yet, but a colleague will check.
charges.no_duplicate: I can't see a double charge on any of your recent orders with us.
loyalty.points: You have {points_number} loyalty points.
worded: "{text}"

ask.order: Which order do you mean? I can see {choices}.
ask.order.return: Which order is the return from? I can see {choices}.
ask.order.exchange: Which order is the exchange for? I can see {choices}.
ask.order.order_change: Which order would you like to change? I can see {choices}.
ask.order.order_cancel: Which order would you like to cancel? I can see {choices}.
ask.order.billing_dispute: Which order's payment is this about? I can see {choices}.
ask.order.invoice: Which order would you like the invoice for? I can see {choices}.
ask.order.address_change: Which order should go to the new address? I can see {choices}.
ask.no_match: I couldn't match that to an item in your recent orders; for an older order, I need its number.
ask.other_item: I couldn't find the other item that you mention. Which order is it from?
ask.recent_orders: Your recent orders are {choices}.
ask.order_number: Could you give me the order number?
ask.item: "Which item from order {order} do you mean: {choices}?"
ask.send_back: >-
  Do you mean to send the {items} back? If so, tell me "return the {items}". If not, tell me what went wrong, and I'll
  ask a colleague to decide.
ask.variant: "Which {item} would you like instead: {choices}?"
ask.method: "Which saved payment method should order {order} use: {choices}?"
ask.address: What's the full new address, with street, city and postal code?
ask.contact: What's the new e-mail address or phone number?
ask.contact.email: What's the new e-mail address?
ask.contact.phone: What's the new phone number?
ask.contact.name: How should your full name be written?
ask.uncovered: You also wrote "{quote}". What would you like me to do about that?

identity.ask: I can help with that once I know it's you. What's the e-mail address on your account?
identity.code_sent: >-
  To keep your account safe, I first need to know it's you. If {email} belongs to this account, I've sent it a 6-digit
  code. Type the code here and I'll carry on.
identity.remind: I still need the 6-digit code from your e-mail. Say "resend" if you need a new one.
identity.verified: Thank you, that confirms it's you.
identity.sign_in: Please sign in to your account, and I'll carry on from here.
identity.signed_out: >-
  While you were signed out, this came in: "{quote}". I haven't acted on it, so tell me again if you want it.
code.sent: I've sent a 6-digit code to the e-mail address that we have on file. Please type it here.
code.wrong: That code isn't right. Please check it and try again.
code.locked: That code isn't right either, so I can't go ahead with this here.
code.expired: That code is no longer valid. Say "resend" and I'll send a new one.
code.too_many: Too many codes have been requested. Please say "resend" in an hour, or ask for a person.
code.unavailable: I can't send a code just now. Please say "resend" in a few minutes, or ask for a person.

handoff.concern: 'This part needs a colleague: "{quote}".'
handoff.alone: I'm sorry, I can't help with that myself.
handoff.order_change: I can't add or remove items, or change how an order ships, myself.
handoff.charge: I'm sorry about that charge. It needs a colleague to look into it.
handoff.shop_down: I'm sorry, I can't reach our records just now, so I haven't been able to deal with that.
handoff.made: I've passed this to a colleague with all the details, so you won't need to repeat yourself. Your reference is {reference}.
handoff.approved: A colleague has approved your request.
handoff.waiting: A colleague still has your request, under the reference {reference}.
handoff.partly: I've passed what's still open to a colleague, with all the details. Your reference is {reference}.
nothing.withdrawn: Understood, I've left that as it is. If there's something you'd like me to look into, tell me.
nothing.too_late: That had already gone ahead or been passed on, so I can't take it back myself.
nothing.thanks: You're welcome! Let me know if there's anything else.
nothing.asked: >-
  How can I help? I can look into an order, a return, a charge or your account details, or put you through to a person.

mail.code_subject: Your verification code
mail.code: Your code is {code}. It works for 10 minutes. If you didn't ask for it, ignore this mail.
mail.change_code_subject: Confirm a change to your account
mail.change_code: Your code to {what} is {code}. It works for 10 minutes. If this wasn't you, contact us now.
mail.changed_subject: A change to your account
mail.changed: We've carried out your request to {what}. If this wasn't you, contact us now.
mail.update_subject: News about your request
mail.update: "{text}"
