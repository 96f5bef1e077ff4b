"""Reads a message into concerns: those for the subagents to work on, and those that end at once."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import anyio

from ...gates import Concern, Records
from ...subagents.reading import OpenConcern, Part, Reading, Sentence, Split
from ...subagents.result import Notice
from ..conversation.identity import claimed_email, is_only_about_identity, wants_new_code
from ..conversation.state import Waiting
from ..runtime import Runtime
from .answers import take_labelled_answers, took_plain_answer
from .concerns import checked, concern_of, followed_up, unlabelled
from .open_turn import OpenTurn
from .route import ask_what_is_meant, route
from .sentences import sentences_of
from .take_back import take_back
from .waiting import end_expired, resume_untouched, take_code


async def read_message(turn: OpenTurn) -> None:
    turn.sentences = read_sentences(turn.runtime, turn.identity.text, turn.language)
    turn.wants_new_code = wants_new_code(turn.identity.text)
    end_expired(turn)
    take_code(turn)
    if not (await took_plain_answer(turn) or _is_about_proof_alone(turn)):
        _take_split(turn, await _split(turn))
    resume_untouched(turn)
    _number_carried_concerns(turn)
    found = (*turn.to_work.values(), *(result.concern for result in turn.results.values()))
    turn.runtime.telemetry.progress("concerns", concerns=[{"kind": x.kind, "subagent": x.subagent} for x in found])


def read_sentences(runtime: Runtime, text: str, language: str) -> list[Sentence]:
    phrases = runtime.replies.catalog(language).phrases
    return sentences_of(text, phrases["farewell"] | phrases["thanks"])


def _is_about_proof_alone(turn: OpenTurn) -> bool:
    code, text = turn.identity.code, turn.identity.text
    expects_detail = turn.verified and not code and any(x.waits_for == "answer" for x in turn.waiting.values())
    about_proof = code or turn.conversation.state.challenge or claimed_email(text)
    return bool(about_proof) and not expects_detail and is_only_about_identity(text)


async def _split(turn: OpenTurn) -> Split:
    runtime, asked = turn.runtime, turn.just_asked
    own_words = " ".join(each.text for each in turn.sentences if not each.mark)
    written_in = runtime.replies.language_of(own_words, turn.language)
    reading = Reading(
        text=turn.identity.text,
        sentences=turn.sentences,
        kinds=runtime.kinds,
        policy=runtime.policy,
        language=written_in or turn.conversation.state.written_in or "en",
        languages=runtime.replies.languages,
        open_concerns=[OpenConcern(x.concern, x.waits_for, x.choices, x in asked) for x in turn.waiting.values()],
        earlier=turn.earlier,
    )
    async with anyio.create_task_group() as group:
        group.start_soon(_load_orders, turn.context.records)  # The subagents will need them.
        split = await turn.engine.split(reading)
    turn.conversation.note_language(written=runtime.replies.spoken(split.language) or written_in)
    return checked(split, turn.sentences, runtime.kinds)


async def _load_orders(records: Records) -> None:
    with suppress(Exception):  # A subagent that needs them hands its concerns off.
        await records.orders()


def _take_split(turn: OpenTurn, split: Split) -> None:
    missed = [
        Part("other", [each.number for each in run], "question", is_missed=True)
        for run in unlabelled(split, turn.sentences)
        if not is_only_about_identity(" ".join(each.text for each in run))
    ]
    parts = [*split.parts, *missed]
    for part in parts:
        concern = concern_of(part, parts, turn.sentences, turn.identity.text)
        if part.intent == "withdraw":
            take_back(turn, part, concern, alone=all(each.intent == "withdraw" for each in parts))
        else:
            answers = any(each.name in ("yes", "no") for each in split.labels)
            _take_part(turn, part, concern, alone=len(parts) == 1 and not answers)
    # What nobody understood may be second thoughts, and so may a wish for a person.
    in_doubt = any(part.is_unclear or part.kind == "human" for part in parts)
    labels = [each for each in split.labels if not (in_doubt and each.name == "yes")]
    take_labelled_answers(turn, labels, beside_a_question=any(x.intent in ("question", "policy") for x in parts))
    _note_the_rest(turn, split)


def _take_part(turn: OpenTurn, part: Part, concern: Concern, *, alone: bool) -> None:
    if earlier := _followed(turn, part):
        before = turn.to_work.get(earlier.concern.id, earlier.concern)
        concern = followed_up(before, concern.quotes, concern.messages[0], part.known, concern)
        turn.consents = [x for x in turn.consents if x.action.concern_id != concern.id or x.consent == "code"]
    if part.is_unclear:
        ask_what_is_meant(turn, concern, part.guesses, alone=alone)
    else:
        route(turn, concern, part.passages, is_policy=part.intent == "policy")


def _followed(turn: OpenTurn, part: Part) -> Waiting | None:
    unclear = (each for each in turn.just_asked if each.concern.subagent == "coordinator" and part.is_unclear)
    earlier = turn.waiting.get(part.follows) or next(unclear, None)
    if earlier is None or turn.was_typed_signed_out(earlier) or earlier.concern.id in turn.results:
        return None
    is_same = earlier.concern.kind == part.kind and part.intent != "policy"
    return earlier if is_same or earlier.concern.subagent == "coordinator" else None


def _note_the_rest(turn: OpenTurn, split: Split) -> None:
    labels, handoff_id = {each.name for each in split.labels}, turn.conversation.state.handoff_id
    turn.tone = split.tone
    turn.wants_new_code |= "new_code" in labels
    if "news" in labels and turn.verified and handoff_id:
        turn.closing.append(Notice("handoff.waiting", {"reference": handoff_id}))


def _number_carried_concerns(turn: OpenTurn) -> None:
    """One that comes from an earlier message gets a sentence too, so that a subagent can refer to it."""
    sentences: Sequence[Sentence] = turn.sentences
    for concern in [each for each in turn.to_work.values() if not each.sentences]:
        if sentences[-1].text != concern.quotes[-1]:
            sentences = [
                *sentences,
                replace(sentences[-1], number=len(sentences) + 1, text=concern.quotes[-1], mark=None),
            ]
        turn.to_work[concern.id] = concern.model_copy(update={"sentences": (len(sentences),)})
    turn.sentences = list(sentences)
