"""What the gates of a subagent file have in common: their base class, and the kinds of option."""

from abc import ABC, abstractmethod
from decimal import Decimal
from typing import Annotated, ClassVar

from pydantic import BeforeValidator, Field

from ...ledger import Verdict
from ..any_case import AnyCase
from ..proposal import Proposal

TOLD = "The customer will be told why; do not try again."


def _none_as_null(value: object) -> object:
    if value is None:
        raise ValueError("give a number, or `none` for no limit")
    return None if str(value).lower() == "none" else value


Limit = Annotated[Annotated[Decimal, Field(ge=0)] | None, BeforeValidator(_none_as_null)]
Days = Annotated[Annotated[int, Field(ge=0, le=36500)] | None, BeforeValidator(_none_as_null)]


class PolicyGate(AnyCase, ABC, frozen=True, extra="forbid"):
    only_for: ClassVar[tuple[str, ...]] = ()
    """The built-in tools that it can judge, if not all. On another it would allow everything."""

    @abstractmethod
    def __call__(self, proposal: Proposal) -> Verdict: ...
