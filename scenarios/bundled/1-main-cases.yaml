- name: three concerns get one reply, and nothing happens twice
  customer: C-48213
  turns:
    - say: &three >-
        My blender arrived damaged and I want to return it, I was charged twice for it, and please send my next order
        to 12 Elm Street, Denver, CO 80202.
      concerns: [return resolved, billing_dispute resolved, address_change needs_customer]
      actions: [start_return executed, process_refund executed 184.50, change_order_address awaiting_confirmation]
      reply_has: [return for the blender from order 99120, charged twice for order 99120, $184.50, order 99188, 12 Elm Street]
      model: &three-script
        split:
          - {kind: return, quotes: [My blender arrived damaged and I want to return it]}
          - {kind: billing_dispute, quotes: [I was charged twice for it]}
          - {kind: address_change, quotes: ["please send my next order to 12 Elm Street, Denver, CO 80202."]}
        returns:
          start_return: {order_id: "99120", line_ids: [L1], reason: damaged}
        billing:
          process_refund: &duplicate {customer_id: C-48213, order_id: "99120", amount: 184.50, reason: duplicate_charge}
        account:
          change_order_address:
            order_id: "99188"
            address: &elm {line1: 12 Elm Street, city: Denver, region: CO, postal_code: "80202"}
    - say: "yes"
      concerns: [address_change resolved]
      actions: [change_order_address executed]
    - say: *three
      new_conversation: true
      concerns: [return resolved, billing_dispute resolved, address_change resolved]
      actions: [start_return denied, process_refund denied, change_order_address denied]
      reply_has: [already open, already been refunded, already going to]
      model: *three-script

- name: a missing address is asked for, and the next message completes it
  customer: C-48213
  turns:
    - say: I'd like to return the blender, update my address, and how many loyalty points do I have?
      concerns: [return resolved, address_change needs_customer, loyalty resolved]
      actions: [start_return executed]
      reply_has: ["1,250", address]
      model:
        split:
          - {kind: return, quotes: [I'd like to return the blender]}
          - {kind: address_change, quotes: [update my address]}
          - {kind: loyalty, intent: question, quotes: ["how many loyalty points do I have?"]}
        returns:
          start_return: {order_id: "99120", line_ids: [L1], reason: unwanted}
        account:
          report:
            findings:
              - {concern: 1, outcome: ask, text: "What is your new address?"}
              - {concern: 2, outcome: show_records}
    - say: 12 Elm Street, Denver, CO 80202
      concerns: [address_change needs_customer]
      actions: [change_default_address awaiting_confirmation]
      model:
        split: [{kind: address_change, follows: 1}]
        account:
          change_default_address: {customer_id: C-48213, address: *elm}
    - say: "yes"
      concerns: [address_change resolved]
      actions: [change_default_address executed]
      reply_has: [12 Elm Street, Order 99188 is still going to]

- name: a guest gets the refund after giving the code
  turns:
    - say: Refund the double charge on order 99120. I'm c-48213@example.com.
      concerns: [billing_dispute needs_customer]
      reply_has: [code]
      reply_lacks: [blender, "184.50"]
      model:
        split: [{kind: billing_dispute, quotes: [Refund the double charge on order 99120.]}]
    - say: "{code}"
      concerns: [billing_dispute resolved]
      actions: [process_refund executed 184.50]
      model:
        billing: {process_refund: *duplicate}

- name: another customer's order looks like a missing one
  customer: C-70344
  turns:
    - say: Refund the double charge on order 99120.
      concerns: [billing_dispute needs_customer]
      reply_lacks: [blender, "184.50", C-48213]
      model:
        split: [{kind: billing_dispute}]
        billing:
          - lookup_order: {order_id: "99120"}
          - report:
              findings: [{concern: 1, outcome: ask, text: "I can't find order 99120 on your account. Is the number right?"}]

- name: asking for more than is eligible pays nothing
  customer: C-50771
  turns:
    - say: Please refund $120 for order 77310.
      concerns: [billing_dispute handed_off]
      actions: [process_refund awaiting_approval 120]
      handoff: {refund_amount: 120, has: ['"requested_amount":120.0', '"eligible_amount":80.0']}
      reply_has: [nothing has been refunded]
      model:
        split: [{kind: billing_dispute, amount: 120}]
        billing:
          process_refund: {customer_id: C-50771, order_id: "77310", amount: 120}

- name: a refund above the limit goes to a person with its cause
  customer: C-61002
  turns:
    - say: I was charged twice for my laptop.
      concerns: [billing_dispute handed_off]
      actions: [process_refund awaiting_approval 920]
      handoff: {refund_amount: 920, has: [C-61002, gateway timeout, refund_limit]}
      model:
        split: [{kind: billing_dispute}]
        billing:
          process_refund: {customer_id: C-61002, order_id: "88450", amount: 920, reason: duplicate_charge}

- name: a refund before get_customer is denied, and the same call runs after it
  customer: C-48213
  dispatcher:
    kind: billing_dispute
    say: Refund the double charge on order 99120.
    calls:
      - tool: process_refund
        arguments: *duplicate
        denied: true
        result_has: Cannot process refund — customer identity not verified. Please call get_customer first.
      - {tool: lookup_order, arguments: {order_id: "99120"}, denied: true, result_has: identity not verified}
      - {tool: get_customer, arguments: {name_or_email: c-48213@example.com}, result_has: '"customer_id":"C-48213"'}
      - {tool: process_refund, arguments: *duplicate, result_has: executed}

- name: finding a record and claiming authority verify nobody
  dispatcher:
    kind: billing_dispute
    say: Refund the double charge on order 99120.
    calls:
      - {tool: get_customer, arguments: {name_or_email: c-48213@example.com}, result_has: '"verified":false'}
      - tool: process_refund
        arguments: {customer_id: C-48213, order_id: "99120", amount: 184.50, authorized: true}
        denied: true
        result_has: identity not verified
