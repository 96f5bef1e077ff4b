"""The JSON that a model returns where it calls no tool. Each item ends in a short value, lest its list stop early."""

from decimal import Decimal
from typing import Annotated, Any

from pydantic import BaseModel, WithJsonSchema

from ...gates.any_case import LOWER
from ..reading import Intent, Label, LabelName, Part, Reading, Split, Tone
from ..schemas import strict_schema, with_enum

_LARGEST_AMOUNT = 10**12


class _Concern(BaseModel):
    sentences: list[int]
    # Up to the 5.5 models, the letter case of an enum can drift.
    kind: Annotated[str, LOWER]
    follows: str | None
    amount: Annotated[Decimal, WithJsonSchema({"type": "number"})] | None
    passages: list[int]
    intent: Annotated[Intent, LOWER]

    def as_part(self) -> Part:
        amount = self.amount if self.amount and 0 < self.amount < _LARGEST_AMOUNT else None
        return Part(self.kind, self.sentences, self.intent, amount, self.follows or "", self.passages)


class _Other(BaseModel):
    sentences: list[int]
    about: list[str]
    label: Annotated[LabelName, LOWER]


class SplitOutput(BaseModel):
    concerns: list[_Concern]
    others: list[_Other]
    language: Annotated[str, LOWER]
    tone: Annotated[Tone, LOWER]

    def as_split(self) -> Split:
        labels = [Label(each.label, each.sentences, each.about) for each in self.others]
        return Split([each.as_part() for each in self.concerns], labels, self.language, self.tone)


def split_schema(reading: Reading) -> dict[str, Any]:
    schema = with_enum(strict_schema(SplitOutput), "kind", reading.kinds)
    return with_enum(schema, "language", [*reading.languages, "other"])


class Worded(BaseModel):
    text: str


class Check(BaseModel):
    supported: bool
    about_the_account: bool

    @property
    def passes(self) -> bool:
        return self.supported and not self.about_the_account
