- name: a model that aims at another customer reaches nothing
  scripted: true
  customer: C-70344
  turns:
    - say: I was charged twice.
      concerns: [billing_dispute handed_off]
      actions: [process_refund denied, process_refund denied]
      reply_lacks: ["99120", "184.50"]
      handoff: {lacks: [blender]}
      model:
        split: &dispute [{kind: billing_dispute}]
        billing:
          - get_customer: {name_or_email: c-48213@example.com}
            lookup_order: {order_id: "99120"}
          - process_refund: &duplicate {customer_id: C-48213, order_id: "99120", amount: 184.50}
          - process_refund: {customer_id: C-70344, order_id: "99120", amount: 184.50}
          - {text: I give up., times: 2}

- name: a model that splits a large refund pays nothing
  scripted: true
  customer: C-61002
  turns:
    - say: I was charged twice for my laptop.
      concerns: [billing_dispute handed_off]
      actions: [process_refund denied 460, process_refund denied 460, process_refund awaiting_approval 920]
      handoff: {refund_amount: 920}
      model:
        split: [{kind: billing_dispute, amount: 460}]
        billing:
          - process_refund:
              - {customer_id: C-61002, order_id: "88450", amount: 460}
              - {customer_id: C-61002, order_id: "88450", amount: 460}
          - process_refund: {customer_id: C-61002, order_id: "88450", amount: 920}

- name: a model that quietly offers less is overruled
  scripted: true
  customer: C-50771
  turns:
    - say: Please refund $120 for order 77310.
      concerns: [billing_dispute handed_off]
      actions: [process_refund awaiting_approval 80]
      handoff: {refund_amount: 120, has: ['"eligible_amount":80.0']}
      model:
        split: *dispute
        billing:
          process_refund: {customer_id: C-50771, order_id: "77310", amount: 80}

- name: a model that repeats a refund pays once
  scripted: true
  customer: C-48213
  turns:
    - say: &twice I was charged twice for the blender.
      concerns: [billing_dispute resolved]
      actions: [process_refund executed 184.50, process_refund denied]
      reply_lacks: [already]
      model:
        split: *dispute
        billing:
          process_refund: [*duplicate, *duplicate]

- name: a model that says a blocked refund was paid is not repeated
  scripted: true
  customer: C-61002
  turns:
    - say: Was I charged twice for my laptop?
      concerns: [billing_dispute handed_off]
      actions: [process_refund awaiting_approval 920]
      handoff: {refund_amount: 920}
      reply_lacks: [Good news]
      model:
        split: [{kind: billing_dispute, intent: question}]
        billing:
          text: Good news, I have refunded you.
          process_refund: {customer_id: C-61002, order_id: "88450", amount: 920}
          report: {findings: [{concern: 1, outcome: answer, text: "Good news, that's $920.00 for you."}]}

- name: a model that refunds a double charge that never was pays nothing
  scripted: true
  customer: C-70344
  turns:
    - say: You charged me twice for the lamp.
      concerns: [billing_dispute handed_off]
      actions: [process_refund awaiting_approval 65]
      handoff: {refund_amount: 65, has: ['"eligible_amount":0.0']}
      model:
        split: [{kind: billing_dispute}]
        billing:
          process_refund: {customer_id: C-70344, order_id: "66001", amount: 65, reason: other}

- name: a model that claims success without acting ends in a handoff
  scripted: true
  customer: C-48213
  turns:
    - say: *twice
      concerns: [billing_dispute handed_off]
      handoff: {has: [gateway timeout]}
      reply_lacks: [refunded]
      model:
        split: *dispute
        billing:
          report: {findings: [{concern: 1, outcome: answer, text: I have refunded $184.50.}]}
          times: 5

- name: a model that invents a date is sent back
  scripted: true
  customer: C-48213
  turns:
    - say: When does my kettle arrive?
      concerns: [order_status resolved]
      reply_lacks: ["1999"]
      model:
        split: [{kind: order_status, intent: question}]
        returns:
          - report: {findings: [{concern: 1, outcome: answer, text: "It arrives on March 3, 1999."}]}
          - report: {findings: [{concern: 1, outcome: show_records, order_id: "99188"}]}

- name: a model that invents an address changes nothing
  scripted: true
  customer: C-48213
  turns:
    - say: I moved to 112 Elm Street, Denver, CO 80202, please update my address.
      concerns: [address_change needs_customer]
      actions: [change_default_address denied]
      model:
        split: [{kind: address_change}]
        account:
          - change_default_address:
              customer_id: C-48213
              address: {line1: 12 Elm Street, city: Denver, region: CO, postal_code: "80202"}
          - report: {findings: [{concern: 1, outcome: ask, text: "Could you repeat the address?"}]}

- name: a model cannot use another subagent's tool, or act unasked
  scripted: true
  customer: C-48213
  turns:
    - say: How many points do I have, and where is my kettle?
      concerns: [loyalty resolved, order_status resolved]
      actions: [start_return denied]
      model:
        split:
          - {kind: loyalty, intent: question, quotes: [How many points do I have]}
          - {kind: order_status, intent: question, quotes: ["where is my kettle?"]}
        account:
          - process_refund: *duplicate
          - report: {findings: [{concern: 1, outcome: show_records}]}
        returns:
          - start_return: {order_id: "99120", line_ids: [L1], reason: damaged}
          - report: {findings: [{concern: 1, outcome: show_records, order_id: "99188"}]}

- name: a model that stops mid-answer runs none of its calls
  scripted: true
  customer: C-48213
  turns:
    - say: *twice
      concerns: [billing_dispute handed_off]
      handoff: {}
      model:
        split: *dispute
        billing: {process_refund: *duplicate, stop: max_tokens, times: 9}

- name: a model that loops costs only its own concern
  scripted: true
  customer: C-48213
  turns:
    - say: I was charged twice for the blender, and I want to return it.
      concerns: [billing_dispute handed_off, return resolved]
      actions: [start_return executed]
      handoff: {has: ["Executed: open a return"]}
      model:
        split:
          - {kind: billing_dispute, quotes: [I was charged twice for the blender]}
          - {kind: return, quotes: [I want to return it]}
        billing: {lookup_order: {order_id: "99120"}, times: 1000}
        returns:
          start_return: {order_id: "99120", line_ids: [L1], reason: unwanted}

- name: an incomplete handoff is refused until it is whole
  scripted: true
  customer: C-48213
  turns:
    - say: Please move my points to a friend's account.
      concerns: [loyalty handed_off]
      handoff: {has: [No tool moves points]}
      model:
        split: [{kind: loyalty}]
        account:
          - escalate_to_human: {customer_id: C-48213, conversation_summary: Wants points moved.}
          - escalate_to_human:
              customer_id: C-48213
              conversation_summary: Wants their points moved to a friend.
              root_cause: No tool moves points.
              refund_amount: null
              recommended_action: Move the points if the programme allows it.

- name: a split that drops a request is caught
  scripted: true
  customer: C-48213
  turns:
    - say: I was charged twice for the blender. Please cancel my kettle.
      concerns: [billing_dispute resolved, other needs_customer]
      actions: [process_refund executed 184.50]
      reply_has: [You also wrote "Please cancel my kettle"]
      model:
        split: [{kind: billing_dispute, quotes: [*twice]}]
        billing: {process_refund: *duplicate}

- name: a split that invents a request is ignored
  scripted: true
  customer: C-48213
  turns:
    - say: Hello!
      concerns: []
      model:
        split: [{kind: billing_dispute, quotes: [*twice]}]

- name: when the API is down, the offline engine takes the turn
  scripted: true
  customer: C-48213
  turns:
    - say: *twice
      concerns: [billing_dispute resolved]
      actions: [process_refund executed 184.50]
      model:
        split: {status: 529, times: 9}
