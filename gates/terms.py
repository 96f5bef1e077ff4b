"""A shop's terms for refunds, from the `refunds` key of a subagent file."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from .any_case import LOWER, AnyCase

Occasion = Annotated[Literal["cancellation", "faulty_item", "whole_return"], LOWER]
Percent = Annotated[Decimal, Field(ge=0, lt=100), BeforeValidator(lambda value: str(value).removesuffix("%").strip())]


class RefundTerms(AnyCase, frozen=True, extra="forbid"):
    shipping: tuple[Occasion, ...] = ("cancellation", "faulty_item")
    """When the shipping is refunded."""
    restocking_fee_percent: Percent = Decimal(0)
    """Of what was paid for a returned unit that is not faulty."""
