"""The two transactions around a turn: one admits the message, and one stores all that came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from time import perf_counter

from ...handoff import Handoff
from ...ledger import WAITING, Action, Books
from ...subagents.answers import Notice
from ..conversation.cases import view
from ..conversation.conversation import Busy, Hold
from ..conversation.identity import Identity, hide_codes, identify
from ..conversation.outcome import Outcome, handed_off
from ..conversation.state import State
from ..inputs import InputError
from ..replies.compose import compose, handoff_notice
from ..runtime import Setup
from .fan_out import Crew
from .record import ConcernResult, Turn, Usage

RERUN_WITHIN = timedelta(hours=1)
MAX_ATTEMPTS = 3


@dataclass(frozen=True, slots=True)
class Message:
    conversation_id: str
    id: str
    text: str
    given: tuple[str, str] | None
    """A customer id, and who vouches for it."""
    recovered: bool = False
    """Nobody is waiting for the reply, so it is posted as an update."""
    arrived: float = field(default_factory=perf_counter)


@dataclass(frozen=True, slots=True)
class Session:
    hold: Hold
    message: Message
    identity: Identity
    waiting: Sequence[Action]
    stale: bool
    """It was cut off before, and acting on it now could undo a later message, or crash again."""

    @classmethod
    def open(cls, books: Books, setup: Setup, message: Message) -> "Session | Turn | Busy":
        """The stored turn, if the message was answered before."""
        now, row = setup.clock(), books.conversation(conversation_id := message.conversation_id)
        owner, state = (row.customer_id, State.model_validate(row.state)) if row else (None, State())
        if message.given and owner not in (None, message.given[0]):
            raise InputError(f"conversation {conversation_id} belongs to another customer; use a new conversation id")
        if row and row.held_until > now.timestamp():
            return Busy()
        earlier = books.turn(conversation_id, message.id) if row else None
        if earlier and hide_codes(earlier.text) != hide_codes(message.text):
            raise InputError(f"message id {message.id} was already used for a different message")
        if earlier and earlier.result:
            if earlier.customer_id not in (None, identify(state, owner, message.given, "", now).customer_id):
                raise InputError(f"message id {message.id} belongs to a verified customer; sign in to repeat it")
            return Turn.model_validate(earlier.result)

        identity = identify(state, owner, message.given, message.text, now)
        if message.recovered and earlier and earlier.customer_id is None:
            identity = Identity(None, None, identity.text)  # Proof given since does not cover a guest's earlier words.
        hold = Hold.take(books, setup, conversation_id, row, state, owner or identity.customer_id)
        stale = False
        if setup.mode == "shadow":
            pass  # Stored only with its result, so that live mode never takes it for a turn to finish.
        elif earlier:
            books.set_turn(conversation_id, message.id, attempts=earlier.attempts + 1)
            too_old = earlier.received_at < (now - RERUN_WITHIN).timestamp()
            stale = too_old or earlier.attempts >= MAX_ATTEMPTS or not books.is_latest(earlier)
        else:
            _add_turn(books, message, identity, now)
        asked = identity.customer_id and (state.handoff_id or any(waiting.action_ids for waiting in state.waiting))
        waiting = books.actions(conversation_id, among=WAITING) if asked and setup.mode != "shadow" else []
        return cls(hold, message, identity, waiting, stale)

    def close(
        self,
        books: Books,
        crew: Crew,
        opening: Sequence[Notice],
        outcomes: Sequence[Outcome],
        closing: Sequence[Notice],
    ) -> Turn:
        """The handoff and the reply that tells of it are stored together or not at all."""
        hold, setup, verified = self.hold, self.hold.setup, self.identity.customer_id is not None
        hold.lock(books)
        if silenced := hold.taken_by:
            outcomes = [self._left_to_person(books, outcome, silenced) for outcome in outcomes]
        self._retire_actions(books, outcomes)
        handoff = hold.conclude(books, outcomes, verified=verified)
        handoff = self._as_seen_by_caller(handoff, outcomes) if any(each.referral for each in outcomes) else None

        own = compose(setup.replies, opening, outcomes, [*handoff_notice(handoff, outcomes), *closing])
        reply = "" if silenced else "\n\n".join(filter(None, (*(hold.state.news if verified else ()), own)))
        actions = [*(x for each in outcomes for x in each.actions if x not in self.waiting), *crew.strays]
        shadow, meter = setup.mode == "shadow", crew.meter
        turn = Turn(
            conversation_id=hold.conversation_id,
            message_id=self.message.id,
            engine=crew.engine.name,
            fallback=crew.fallback,
            customer_id=self.identity.customer_id,
            reply="" if shadow else reply,
            draft=reply if shadow else None,
            taken_by=silenced or None,
            concerns=tuple(map(_result, outcomes)),
            actions=tuple(action.shadowed() if shadow else action for action in actions),
            handoff=handoff,
            usage=Usage(
                model_calls=meter.calls,
                input_tokens=meter.input_tokens,
                output_tokens=meter.output_tokens,
                seconds=round(perf_counter() - self.message.arrived, 4),
            ),
        )
        if silenced:
            hold.post(
                books, compose(setup.replies, (), [each for each in outcomes if each.actions and not each.referral], ())
            )
        elif self.message.recovered:
            hold.post(books, own, private=verified)
        elif verified:
            hold.state.news = []
        hold.state.last_reply = reply[-1500:]
        if not shadow:
            books.set_turn(hold.conversation_id, self.message.id, customer_id=turn.customer_id, result=turn)
        elif not books.turn(hold.conversation_id, self.message.id):
            _add_turn(books, self.message, self.identity, setup.clock(), result=turn)
        hold.release(books)
        return turn

    def _left_to_person(self, books: Books, outcome: Outcome, person: str) -> Outcome:
        """The reply will not be sent, so only what was done counts as settled."""
        if outcome.referral or (outcome.actions and all(action.status == "executed" for action in outcome.actions)):
            return outcome
        now = self.hold.setup.clock()
        actions = [
            action.withdrawn("taken_over", "A person took over.", now)
            if action.status == "awaiting_confirmation"
            else action
            for action in outcome.actions
        ]
        for action in (action for action in actions if action not in outcome.actions):
            books.save(action)
        return replace(handed_off(outcome.concern, f"{person} took the conversation over."), actions=actions)

    def _retire_actions(self, books: Books, outcomes: Sequence[Outcome]) -> None:
        """An action stops waiting for a yes when its concern moves on without it."""
        latest = {action.id: action for outcome in outcomes for action in outcome.actions}
        touched = {outcome.concern.id for outcome in outcomes}
        for action in self.waiting:
            if action.id in latest and latest[action.id].verdicts[0].gate == "consent":
                books.save(latest[action.id])
            elif action.status == "awaiting_confirmation" and action.id not in latest and action.concern_id in touched:
                books.save(action.withdrawn("superseded", "Its concern moved on.", self.hold.setup.clock()))

    def _as_seen_by_caller(self, handoff: Handoff | None, outcomes: Sequence[Outcome]) -> Handoff | None:
        """Someone who has not proved to be the owner gets back only what they brought. So does shadow mode."""
        hold, customer_id = self.hold, self.identity.customer_id
        if handoff is None or (customer_id == hold.owner and hold.setup.mode != "shadow"):
            return handoff
        cases = [case for case in hold.state.cases if any(case.concern.id == each.concern.id for each in outcomes)]
        actions = [action for outcome in outcomes for action in outcome.actions]
        return view(hold.setup, handoff.id, hold.conversation_id, customer_id, hold.state, cases, actions)


def _add_turn(books: Books, message: Message, identity: Identity, now: datetime, result: Turn | None = None) -> None:
    ids = {"conversation_id": message.conversation_id, "message_id": message.id}
    proof = {"customer_id": identity.customer_id, "verified_by": identity.verified_by}
    books.add_turn(**ids, **proof, text=identity.text, received_at=now.timestamp(), attempts=1, result=result)


def _result(outcome: Outcome) -> ConcernResult:
    concern = outcome.concern
    return ConcernResult(
        id=concern.id,
        kind=concern.kind,
        subagent=concern.subagent,
        status=outcome.status,
        order_id=concern.order_id,
        quote=" ".join(concern.quotes),
    )
