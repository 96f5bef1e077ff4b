- name: a received return is refunded
  customer: C-50771
  turns:
    - say: I returned the jacket, please refund me.
      concerns: [billing_dispute resolved]
      actions: [process_refund executed 80]
      model:
        split: [{kind: billing_dispute}]
        billing:
          process_refund: &jacket {customer_id: C-50771, order_id: "77310", amount: 80, reason: returned_item}

- name: asking after an unpaid refund gets an offer
  customer: C-50771
  turns:
    - say: Where is my refund for the jacket?
      concerns: [refund_status needs_customer]
      actions: [process_refund awaiting_confirmation 80]
      model:
        split: [{kind: refund_status, intent: question}]
        billing: {process_refund: *jacket}
    - say: ok
      concerns: [refund_status resolved]
      actions: [process_refund executed 80]

- name: a refund that was paid is reported from the records
  customer: C-82555
  turns:
    - say: Has my refund for the backpack gone through?
      concerns: [refund_status resolved]
      reply_has: [$70.00]
      model:
        split: [{kind: refund_status, intent: question}]
        billing:
          report: {findings: [{concern: 1, outcome: show_records, order_id: "31004"}]}

- name: a double charge that the records do not show pays nothing
  customer: C-70344
  turns:
    - say: You charged me twice for the lamp.
      concerns: [billing_dispute handed_off]
      handoff: {has: [The records support no refund]}
      model:
        split: [{kind: billing_dispute}]
        billing:
          escalate_to_human:
            customer_id: C-70344
            conversation_summary: The customer reports a double charge.
            root_cause: Order 66001 shows one charge.
            refund_amount: null
            recommended_action: The records support no refund. Look for a second capture at the payment provider.

- name: a question about a double charge gets an offer, and a yes carries it out
  customer: C-48213
  turns:
    - say: Why would the blender be on my statement twice?
      concerns: [billing_dispute needs_customer]
      actions: [process_refund awaiting_confirmation 184.5]
      model:
        split: [{kind: billing_dispute, intent: question}]
        billing:
          process_refund: {customer_id: C-48213, order_id: "99120", amount: 184.5}
    - say: "yes"
      concerns: [billing_dispute resolved]
      actions: [process_refund executed 184.5]

- name: a model offers no refund to someone who is not asking for one
  scripted: true
  customer: C-48213
  turns:
    - say: I was charged twice for the blender, but I'm not asking for a refund.
      concerns: [billing_dispute resolved]
      reply_has: [2 charges]
      model:
        split: [{kind: billing_dispute, intent: question}]
        billing:
          report: {findings: [{concern: 1, outcome: show_records, order_id: "99120"}]}

- name: an invoice is sent to the address on file
  customer: C-61002
  turns:
    - say: Could you send me the invoice for my laptop?
      concerns: [invoice resolved]
      actions: [send_invoice executed]
      reply_has: [c-61002@example.com]
      model:
        split: [{kind: invoice}]
        billing:
          send_invoice: {order_id: "88450"}

- name: another payment method needs a yes
  customer: C-48213
  turns:
    - say: I want to pay for order 99188 with PayPal instead.
      concerns: [payment_method needs_customer]
      actions: [change_payment_method awaiting_confirmation]
      model:
        split: [{kind: payment_method}]
        billing:
          change_payment_method: {order_id: "99188", method_id: paypal}
    - say: Yes
      concerns: [payment_method resolved]
      actions: [change_payment_method executed]

- name: a gift card has to cover the order
  customer: C-48213
  turns:
    - say: Switch the payment for my kettle to my gift card.
      concerns: [payment_method needs_customer]
      actions: [change_payment_method denied]
      reply_has: [$25.00]
      model:
        split: [{kind: payment_method}]
        billing:
          - change_payment_method: {order_id: "99188", method_id: gift}
          - text: Nothing more to do.

- name: one concern is settled while another is handed off
  customer: C-61002
  turns:
    - say: I was billed twice for the laptop. Also, I need a receipt for it.
      concerns: [billing_dispute handed_off, invoice resolved]
      actions: [process_refund awaiting_approval 920, send_invoice executed]
      handoff: {refund_amount: 920, has: ["Executed: e-mail the invoice"]}
      model:
        split:
          - {kind: billing_dispute, quotes: [I was billed twice for the laptop.]}
          - {kind: invoice, quotes: [I need a receipt for it.]}
        billing:
          process_refund: {customer_id: C-61002, order_id: "88450", amount: 920}
          send_invoice: {order_id: "88450"}
