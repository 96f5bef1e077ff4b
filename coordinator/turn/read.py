"""One turn, from the identified message to the stored reply."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import anyio

from ...gates import Concern, Records
from ...gates.resumption import Resumption
from ...ledger import Action, StorageError
from ...subagents.answers import Notice, worded
from ...subagents.engines.offline import cues
from ...subagents.engines.protocol import Meter, Part, Reading
from ...subagents.wording import is_quoted_from
from ..conversation import mail
from ..conversation.identity import claimed_email, is_only_about_identity, wants_new_code
from ..conversation.outcome import Outcome, handed_off, quoted
from ..conversation.results import CONFIRMATION_LIFETIME, ending, needs_code
from ..conversation.state import Waiting
from ..runtime import Setup
from .admit import Session
from .concerns import followed_up, grounded, money_in, new_concern, uncovered
from .consent import read_answer
from .fan_out import Crew
from .own_words import own_words
from .record import Turn

MAX_QUESTIONS = 3

_ANY_NEWS = re.compile(
    r"(?i)\W*(?:(?:hi|hello|hey)\W+)?(?:is there |do you have )?any (?:news|updates?|progress)(?: on (?:it|this|that))?(?: yet)?\W*"
)
_HOW_TO_SEND = re.compile(
    r"(?i)\W*(?:(?:ok|okay|thanks|and|so)\W+)*(?:where|how|(?:to )?(?:what|which) address) (?:do|should|can|shall) i "
    r"(?:send|ship|mail|post) (?:it|them|this)(?: back)?(?: to)?\W*"
)


class OneTurn:
    def __init__(self, setup: Setup, session: Session, records: Records, seconds: float) -> None:
        self._setup, self._session = setup, session
        self._state, self._identity = session.hold.state, session.identity
        self._proven = self._identity.customer_id is not None
        # Subagents stop first, so that a write that has begun can end, and the reply be stored, in time.
        hold, ends = session.hold, anyio.current_time() + seconds
        work_ends, shop_ends = ends - setup.deadline * 0.15, ends - setup.deadline * 0.05
        context = setup.context(
            hold.conversation_id, hold.holder, records, self._identity.verified_by, turn_ends=shop_ends
        )
        meter = Meter(setup.telemetry, call_seconds=setup.deadline / 3)
        self._crew = Crew(setup, context, meter, work_ends)
        # Without proof, what the conversation's owner left open stays out of sight.
        self._waiting = {
            each.concern.id: each for each in self._state.waiting if self._proven or each.waits_for == "identity"
        }
        self._to_work: dict[str, Concern] = {}
        self._outcomes: dict[str, Outcome] = {}
        self._consents: list[Resumption] = []
        self._opening: list[Notice] = []
        self._closing: list[Notice] = []

    async def run(self) -> Turn:
        try:
            return await self._run()
        except BaseException:
            with anyio.CancelScope(shield=True), suppress(StorageError):
                await self._crew.context.outcomes.flush()
            raise

    async def _run(self) -> Turn:
        person, text = self._session.hold.taken_by, self._identity.text
        if person or self._session.stale:
            cause = (
                f"{person} took the conversation over."
                if person
                else "This message was cut off before it was answered."
            )
            self._end(handed_off(new_concern("human" if person else "other", "coordinator", (text,), text), cause))
        else:
            await self._answer_message()
        order = [*dict.fromkeys((*self._to_work, *self._outcomes))]
        outcomes = sorted(self._outcomes.values(), key=lambda outcome: order.index(outcome.concern.id))
        return await self._crew.context.outcomes.transact(
            lambda books: self._session.close(books, self._crew, self._opening, outcomes, self._closing)
        )

    async def _answer_message(self) -> None:
        text, state = self._take_answers(own_words(self._identity.text)), self._state
        about_identity = self._identity.code or state.challenge or claimed_email(text)
        if self._proven and (state.news or state.handoff_id) and _ANY_NEWS.fullmatch(text):
            self._closing += [Notice("handoff.waiting", {"reference": state.handoff_id})] if state.handoff_id else []
        elif self._proven and _HOW_TO_SEND.fullmatch(text) and (instructions := await self._how_to_send()):
            self._opening += instructions
        elif text and not (about_identity and not self._expects_detail() and is_only_about_identity(text)):
            await self._take_concerns(text)
        self._take_waiting()
        found = (*self._to_work.values(), *(outcome.concern for outcome in self._outcomes.values()))
        self._setup.telemetry.progress("concerns", concerns=[{"kind": x.kind, "subagent": x.subagent} for x in found])

        if self._proven:
            consents = [each for each in self._consents if each.action.concern_id in self._to_work]
            for outcome in await self._crew.work(list(self._to_work.values()), consents):
                self._end(self._patient(outcome))
            actions = [action for outcome in self._outcomes.values() for action in outcome.actions]
            self._closing += await mail.send_about(self._setup, state, self._identity, self._crew.context, actions)
        else:
            await self._ask_for_proof()
        if not (self._outcomes or self._opening or self._closing or (self._proven and state.news)):
            self._opening.append(
                Notice("nothing.thanks" if re.search(r"(?i)thank|cheers|bye", text) else "nothing.asked")
            )

    async def _how_to_send(self) -> list[Notice]:
        """What the shop said of the returns and exchanges that this conversation has opened."""
        actions = await self._setup.ledger.read(lambda books: books.actions(self._session.hold.conversation_id))
        return [
            Notice("status.sending_back", action.facts)
            for action in actions
            if action.tool in ("start_return", "exchange_items") and action.facts.get("instructions")
        ]

    def _end(self, outcome: Outcome) -> None:
        self._outcomes[outcome.concern.id] = outcome

    def _expects_detail(self) -> bool:
        return self._proven and not self._identity.code and any(x.waits_for == "answer" for x in self._waiting.values())

    def _asked(self, waiting: Waiting) -> list[Action]:
        return [action for action in self._session.waiting if action.id in waiting.action_ids]

    def _withdraw(self, waiting: Waiting, stage: str = "withdrawn") -> None:
        reason = "The customer did not agree in time." if stage == "lapsed" else "The customer said no."
        actions = [action.withdrawn(stage, reason, self._setup.clock()) for action in self._asked(waiting)]
        notices = [self._setup.replies.about(action, stage) for action in actions] or [Notice("nothing.withdrawn")]
        self._to_work.pop(waiting.concern.id, None)
        self._end(Outcome(waiting.concern, "declined", notices, actions))
        self._waiting.pop(waiting.concern.id, None)

    def _take_answers(self, text: str) -> str:
        """Deals with a code, a yes or a no, and returns what else the message says."""
        code = self._identity.code
        if code and code != "right":
            self._opening.append(Notice(f"code.{code}"))
        elif code and not self._identity.confirms:
            self._opening.append(Notice("identity.verified"))
        for waiting in list(self._waiting.values()):
            if any(action.updated_at + CONFIRMATION_LIFETIME < self._setup.clock() for action in self._asked(waiting)):
                self._withdraw(waiting, "lapsed")

        asked = [action for waiting in self._waiting.values() for action in self._asked(waiting)]
        self._consents = [Resumption(action, "code") for action in asked if action.id in self._identity.confirms]
        answer, about, text = read_answer(text, asked, signed=self._identity.text) if asked else (None, [], text)
        from_update = [action for action in about if action.decision]
        if answer and from_update and self._state.news and len(self._waiting) > 1 and len(about) == len(asked):
            answer = None  # One question came as an update that they may not have seen, so all are asked again.
        elif answer and from_update:
            self._state.news = []  # They are answering the update, so they have read it.
        if answer == "yes":
            self._consents += [Resumption(action, "yes") for action in about if not needs_code(action)]
        for waiting in list(self._waiting.values()):
            if answer == "no" and waiting.action_ids:
                self._withdraw(waiting)
            elif any(consent.action.id in waiting.action_ids for consent in self._consents):
                self._to_work[waiting.concern.id] = waiting.concern
        return text

    async def _take_concerns(self, text: str) -> None:
        setup, open_concerns = self._setup, [waiting.concern for waiting in self._waiting.values()]
        reading = Reading(
            text, setup.kinds, setup.policy, open_concerns, self._state.last_reply if self._proven else ""
        )
        parts = grounded(await self._crew.split(reading), text, list(setup.kinds))
        for part in parts:
            self._take_part(part, parts, text)
        for clause in uncovered(parts, text):
            concern = new_concern("other", "coordinator", (clause,), text, intent="question")
            self._end(Outcome(concern, "needs_customer", [Notice("ask.uncovered", {"quote": quoted(concern)})]))

    def _take_part(self, part: Part, parts: Sequence[Part], text: str) -> None:
        earlier = self._waiting.get(part.follows)
        if earlier and (earlier.concern.kind != part.kind or self._is_planted(earlier)) and part.intent != "withdraw":
            earlier = None
        if part.intent == "withdraw":
            if earlier:
                self._withdraw(earlier)
            elif blocked := self._with_a_person(part):
                for concern, actions in blocked:
                    self._withdraw(Waiting(concern=concern, waits_for="answer", action_ids=actions))
            elif self._is_too_late(part):
                cause = "The customer now says not to do this, but it was already carried out or passed on."
                concern = new_concern(part.kind, "coordinator", part.quotes, text)
                outcome = handed_off(concern, cause, "Approve nothing for it, and undo what can be undone.")
                self._end(replace(outcome, notices=[Notice("nothing.too_late")]))
            elif part.kind in cues.UNDOING and cues.UNDOING[part.kind].search(cues.plain(" ".join(part.quotes))):
                concern = new_concern(part.kind, "coordinator", part.quotes, text)
                self._end(handed_off(concern, "The customer takes back a request from outside this conversation."))
            elif all(other.intent == "withdraw" for other in parts):
                self._opening.append(Notice("nothing.withdrawn"))
            return

        subagent = "coordinator" if part.intent == "policy" else self._setup.subagent_for(part.kind)
        concern = new_concern(
            part.kind,
            subagent,
            part.quotes,
            text,
            intent="request" if part.intent == "request" else "question",
            order_id=self._state.order_id if self._proven else None,
            **money_in(part, parts, text),
        )
        if subagent == "coordinator":
            self._end(self._answer(concern.model_copy(update={"order_id": None}), part))
            return
        if earlier:
            # More words on a concern may change it, so a yes beside them counts for nothing.
            self._consents = [
                each for each in self._consents if each.action.id not in earlier.action_ids or each.consent == "code"
            ]
            concern = followed_up(self._to_work.get(earlier.concern.id, earlier.concern), concern)
        self._to_work[concern.id] = concern

    def _with_a_person(self, part: Part) -> list[tuple[Concern, tuple[str, ...]]]:
        """The requests of this kind that still wait for approval, and so can simply be taken back."""
        undecided = {action.id for action in self._session.waiting if action.status == "awaiting_approval"}
        return [
            (case.concern, ids)
            for case in (self._state.cases if part.kind != "other" else self._state.cases[-1:])
            if case.referral and part.kind in ("other", case.concern.kind)
            if (ids := tuple(each for each in case.referral.action_ids if each in undecided))
        ]

    def _is_too_late(self, part: Part) -> bool:
        """They take back a recent request that is no longer just waiting for them."""
        recent = self._state.cases[-3:] if part.kind != "other" else self._state.cases[-1:]
        return self._proven and any(
            part.kind in ("other", case.concern.kind) and (case.acted or case.status == "handed_off") for case in recent
        )

    def _answer(self, concern: Concern, part: Part) -> Outcome:
        if part.kind == "human":
            return handed_off(concern, "The customer asked for a person.", "Take the conversation over.")
        if part.intent != "request" and is_quoted_from(part.answer, self._setup.policy):
            return Outcome(concern, "resolved", [worded(part.answer)])
        return handed_off(concern, "Neither a tool nor the shop's policy text covers this.")

    def _is_planted(self, waiting: Waiting) -> bool:
        return waiting.signed_out and self._identity.verified_by == "host"

    def _take_waiting(self) -> None:
        """Resumes or repeats what this message did not touch. A yes then always answers the last reply."""
        for concern_id, waiting in self._waiting.items():
            concern = waiting.concern
            if self._identity.code == "locked" and waiting.waits_for in ("identity", "code"):
                self._to_work.pop(concern_id, None)
                cause = "The customer gave a wrong one-time code three times."
                self._end(handed_off(concern, cause, "Verify the customer another way, then deal with the request."))
            elif concern.subagent not in self._setup.subagents:
                self._to_work.pop(concern_id, None)
                self._end(handed_off(concern, f"The {concern.subagent} subagent was removed while this waited."))
            elif concern_id in self._to_work:
                continue
            elif self._is_planted(waiting):
                self._end(Outcome(concern, "declined", [Notice("identity.signed_out", {"quote": quoted(concern)})]))
            elif waiting.waits_for == "identity":
                self._to_work[concern_id] = concern
            elif actions := self._asked(waiting):
                notices = [ended[1] for action in actions if (ended := ending(action, self._setup.replies))]
                self._end(Outcome(concern, "needs_customer", notices, actions, waits_for=waiting.waits_for))

    def _patient(self, outcome: Outcome) -> Outcome:
        """Asking a fourth time would not help."""
        waiting = self._waiting.get(outcome.concern.id)
        if outcome.waits_for == "answer" and waiting and waiting.times_asked >= MAX_QUESTIONS:
            cause = f"{MAX_QUESTIONS} questions did not make the request clear. The last was: {waiting.concern.asked}"
            return replace(handed_off(outcome.concern, cause), actions=outcome.actions)
        return outcome

    async def _ask_for_proof(self) -> None:
        state, text = self._state, self._identity.text
        email, previous = claimed_email(text), state.claim
        state.claim = email or previous
        for concern in self._to_work.values():
            self._end(Outcome(concern, "needs_customer", waits_for="identity"))
        # The owner's proof has run out with a question open, so their answer has to wait for a new one.
        lapsed = not self._outcomes and not self._opening and bool(state.waiting)
        if not (self._to_work or lapsed or (email and not self._outcomes)) or self._identity.code:
            return
        owner, new_claim = self._session.hold.owner, state.claim != previous
        self._closing.append(
            await mail.ask_for_proof(self._setup, state, owner, anew=new_claim or wants_new_code(text))
        )
