"""Accounts for every sentence of a message: as part of a concern, or with a label.

A misreading costs a question, because this engine only offers. The one label that can lead to a write is `yes`.
"""

from collections.abc import Sequence
from dataclasses import replace

from ...reading import Label, LabelName, OpenConcern, Part, Reading, Split
from . import follow_ups
from .classifier import Classifier
from .parts import in_another_language, part_of
from .requests import ASIDES, CLEAR, POLITE, Request, add_details, clear_requests, find_requests, joined
from .stretches import Cutter, Stretch, numbers, verbatim

_TAKES_BACK = 0.55
_ASKS_IN_A_SIGNATURE = 0.8


def split(reading: Reading, classifier: Classifier) -> Split:
    return _Reader(reading, classifier).split()


class _Reader:
    def __init__(self, reading: Reading, classifier: Classifier) -> None:
        self._reading, self._classifier = reading, classifier
        self._open = reading.open_concerns
        self._asked = [x for x in self._open if x.waits_for in ("answer", "yes") and x.concern.kind != "other"]
        self._parts: list[Part] = []
        self._labels: dict[int, LabelName] = {x.number: "quoted" for x in reading.sentences if x.mark}

    def split(self) -> Split:
        sentences = [each for each in self._reading.sentences if each.mark != "quoted"]
        stretches, unread = Cutter(self._reading, self._classifier).cut(sentences)
        if not _is_automatic(stretches):
            self._read(stretches, is_whole=not unread)
        if past_the_bound := [each.number for each in unread if not each.mark]:
            self._parts.append(Part("other", past_the_bound))

        for each in sorted(stretches, key=lambda each: each.guess.kind in POLITE):
            self._labels.setdefault(each.sentence.number, "courtesy" if each.guess.kind in POLITE else "background")
        in_parts = {number for part in self._parts for number in part.sentences}
        named: dict[LabelName, list[int]] = {}
        for number, name in sorted(self._labels.items()):
            if number not in in_parts or name in ("yes", "no"):
                named.setdefault(name, []).append(number)
        thanks = not self._parts and any(x.guess.chances["courtesy.thanks"] > 0.5 for x in stretches)
        labels = [Label(name, each) for name, each in named.items()]
        return Split(self._parts, labels, tone="thankful" if thanks else "neutral")

    def _read(self, stretches: Sequence[Stretch], *, is_whole: bool) -> None:
        awaiting = [each for each in self._open if each.waits_for == "yes"]
        plain = [x for x in stretches if awaiting and self._is_plain_answer(x, awaiting)]
        others = [each for each in stretches if each not in plain]
        body = [each for each in others if not each.sentence.mark or self._speaks_in_a_signature(each)]
        requests = self._read_body(body)

        if len({each.sentence.opens_with for each in plain}) == 1 and is_whole:
            answer = plain[0].sentence.opens_with
            details = [each for request in requests for each in request.details if each.start > request.start]
            rest = (each for each in others if not (each in details and each.guess.kind in ("answer", "signature")))
            if answer == "no" or all(follow_ups.leaves_a_yes_standing(each, awaiting, requests) for each in rest):
                self._labels |= dict.fromkeys(numbers(plain), answer or "background")

    def _is_plain_answer(self, stretch: Stretch, awaiting: Sequence[OpenConcern]) -> bool:
        sentence = stretch.sentence
        if sentence.opens_with != "yes":
            return sentence.opens_with == "no" and not sentence.beyond
        return follow_ups.repeats_the_question(sentence, awaiting)

    def _speaks_in_a_signature(self, stretch: Stretch) -> bool:
        kind = stretch.guess.kind
        return (kind == "withdraw" or kind not in ASIDES) and stretch.guess.chance(kind) >= _ASKS_IN_A_SIGNATURE

    def _read_body(self, body: Sequence[Stretch]) -> list[Request]:
        said = [each for each in body if each.guess.chance("courtesy") < CLEAR]
        if not said:
            return []
        if picked := follow_ups.picked_guess(self._reading, " ".join(each.text for each in said)):
            self._take_guess(said, picked[0], picked[1].picks)
            return []
        if self._reading.language != "en":
            self._answer(said) if self._asked else self._parts.append(in_another_language(self._reading, numbers(said)))
            return []

        chosen = [each for each in said if follow_ups.names_a_choice(each, self._asked)]
        take_backs = [each for each in said if each not in chosen and self._takes_back(each, said)]
        said = [each for each in said if each not in take_backs]
        requests = self._requests([each for each in said if each not in chosen], is_complete=bool(take_backs))
        leads = [each for request in requests for each in request.stretches]
        rest = [each for each in said if each not in leads]

        first = min((each.start for each in leads), default=len(self._reading.text))
        answers = [x for x in rest if self._asked and (x in chosen or self._answers(x, first, bool(leads or take_backs)))]
        self._answer(answers)
        add_details(requests, [x for x in body if x not in (*leads, *answers, *take_backs)], self._classifier)
        for each in take_backs:
            self._take_back(each, requests)
        for request in requests:
            self._raise(request)
        if not self._parts:
            self._labels |= {x.sentence.number: "news" for x in rest if x.guess.kind == "news"}
        self._labels |= {x.sentence.number: "new_code" for x in rest if x.guess.kind == "new_code"}
        return requests

    def _requests(self, said: Sequence[Stretch], *, is_complete: bool) -> list[Request]:
        """Where the message already has a purpose, it takes a clear request to give it another."""
        follows_up = any(each.guess.kind in ("news", "new_code") for each in said)
        if follows_up and all(each.guess.kind in ASIDES for each in said):
            return []
        if is_complete or not said or any(each.concern.kind != "other" and each.just_asked for each in self._open):
            return joined(clear_requests(said))
        whole = self._classifier.guess(" ".join(each.text for each in said), self._reading.kinds)
        return joined(find_requests(said, whole))

    def _answers(self, stretch: Stretch, first_request: int, has_purpose: bool) -> bool:
        if has_purpose:
            return stretch.guess.kind == "answer" and stretch.start < first_request
        is_beside_a_yes = any(x.opens_with == "yes" for x in self._reading.sentences)
        return stretch.guess.kind not in ("news", "new_code") and not (is_beside_a_yes and stretch.guess.kind in POLITE)

    def _answer(self, stretches: Sequence[Stretch]) -> None:
        for waiting, own in follow_ups.answered(stretches, self._asked):
            concern, words = waiting.concern, verbatim(own, self._reading.text)
            self._parts.append(Part(concern.kind, numbers(own), concern.intent, follows=concern.id, words=words))

    def _take_guess(self, said: Sequence[Stretch], waiting: OpenConcern, picks: dict[str, str]) -> None:
        part = Part(picks.get("kind", "other"), numbers(said), follows=waiting.concern.id, known=picks)
        self._parts.append(replace(part, intent="policy", passages=[int(picks["passage"])]) if "passage" in picks else part)

    def _takes_back(self, stretch: Stretch, said: Sequence[Stretch]) -> bool:
        """Two labels take a request back only in some places. Elsewhere one is a reason, and one cancels an order."""
        guess = stretch.guess
        others = [each.guess.kind for each in said if each is not stretch and each.guess.kind not in ASIDES]
        waiting = [each.concern.kind for each in self._open]
        if guess.kind == "order_cancel" and guess.label("order_cancel") == "order_cancel.bare":
            earlier = [each.guess.kind for each in said if each.start < stretch.start]
            if others:
                return not {"return", "exchange", "address_change", "invoice"}.isdisjoint(earlier)
            last = [self._classifier.guess(x.customer, self._reading.kinds).kind for x in self._reading.earlier[-1:]]
            return bool(waiting or last) and {"order_status", "order_cancel", "policy"}.isdisjoint(waiting or last)
        return guess.chance("withdraw", *(() if others else ("second_thoughts",))) >= _TAKES_BACK and (
            bool(waiting) or guess.kind == "withdraw" or len(said) == 1
        )

    def _take_back(self, stretch: Stretch, requests: list[Request]) -> None:
        kind = stretch.guess.label("withdraw").partition(".")[2]
        earlier = [each for each in requests if each.start < stretch.start and kind in ("", each.kind)]
        own = [stretch]
        if earlier:
            cosines = self._classifier.encoder.similarity([stretch.text], [each.text for each in earlier])[0]
            requests.remove(dropped := earlier[cosines.argmax() if cosines.max() > 0.4 else -1])
            if requests or self._open:
                return
            own += dropped.stretches
        named = next((x.concern.id for x in self._open if x.concern.kind == kind or (not kind and len(self._open) == 1)), "")
        kind = next((x.concern.kind for x in self._open if x.concern.id == named), kind)
        words = verbatim(own, self._reading.text)
        self._parts.append(Part(kind if kind in self._reading.kinds else "other", numbers(own), "withdraw", follows=named, words=words))

    def _raise(self, request: Request) -> None:
        part = part_of(request, self._reading, self._classifier)
        unclear = [each for each in self._open if each.concern.kind == "other" and each.just_asked]
        if waiting := follow_ups.continued(request, self._open):
            # What it is about was settled by the first message, unless that only asked.
            known = part.known if waiting.concern.intent == "question" else {}
            part = replace(part, kind=waiting.concern.kind, follows=waiting.concern.id, known=known)
        elif waiting := follow_ups.replaced(request, self._open):
            self._parts.append(Part(waiting.concern.kind, part.sentences, "withdraw", follows=waiting.concern.id))
        elif unclear and not any(each.follows == unclear[0].concern.id for each in self._parts):
            part = replace(part, follows=unclear[0].concern.id)
        self._parts.append(part)


def _is_automatic(stretches: Sequence[Stretch]) -> bool:
    """By how it opens, since a bounce goes on to repeat the mail that bounced."""
    opening = [each for each in stretches if each.guess.kind != "courtesy"][:4]
    automatic = sum(each.guess.chance("automatic") for each in opening)
    return automatic > 0.4 * len(opening) and not clear_requests(opening)
