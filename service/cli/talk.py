"""`casework ask` and `casework chat`."""

import secrets
import signal
import sys
from functools import partial
from typing import Any

import click

from ...coordinator import Coordinator, InputError, Turn
from ...coordinator.inputs import MAX_CHARACTERS
from .wiring import on_sqlite, open_support


def read_input() -> str:
    try:
        data = sys.stdin.buffer.read(4 * MAX_CHARACTERS + 1)
        if len(data) > 4 * MAX_CHARACTERS:
            raise InputError(f"the message is longer than the limit of {MAX_CHARACTERS:,} characters")
        return data.decode()
    except UnicodeDecodeError as error:
        raise InputError("the message is not valid UTF-8 text") from error


async def ask(
    *,
    message: str | None,
    choice: str | None,
    language: str | None,
    customer: str | None,
    conversation: str | None,
    message_id: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    async with open_support(**options) as (support, _):
        ids = {"conversation_id": conversation, "customer_id": customer, "message_id": message_id}
        turn = await support.handle(message, choice=choice, language=language, **ids, on_progress=None)
        click.echo(turn.model_dump_json(indent=2) if as_json else turn.reply)
        await _catch_up(support)
    if as_json:
        return
    _show_aside(turn)
    for each in turn.choices:
        click.secho(f"--choice {each.id}  {each.label}", dim=True, err=True)
    if not conversation and any(concern.status == "needs_customer" for concern in turn.concerns):
        click.secho(f"To answer, add: --conversation {turn.conversation_id}", dim=True, err=True)


async def chat(*, customer: str | None, conversation: str | None, language: str | None, **options: Any) -> None:
    conversation = conversation or f"conv_{secrets.token_hex(16)}"
    async with open_support(**options) as (support, shop):
        if shop and customer and not await shop.customer(customer):
            raise InputError(f"the shop has no customer {customer}")
        click.secho(f"Conversation {conversation}, as {customer or 'a guest'}. End with Ctrl-D.", dim=True, err=True)
        say = partial(support.handle, conversation_id=conversation, customer_id=customer, language=language)
        numbered: dict[str, str] = {}
        while (message := _prompt()) is not None:
            try:
                turn = await (say(choice=choice) if (choice := numbered.get(message.strip())) else say(message))
            except InputError as error:
                click.secho(f"Error: {error}", fg="red", err=True)
                continue
            numbered = {str(number): each.id for number, each in enumerate(turn.choices, 1)}
            listed = "".join(f"\n  [{number}] {each.label}" for number, each in enumerate(turn.choices, 1))
            click.echo(f"\n{turn.reply}{listed}\n")
            await _catch_up(support)
            _show_aside(turn)


def _prompt() -> str | None:
    # asyncio's own handler would hold Ctrl-C back until the line had been entered.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return input("you> ")
    except (EOFError, KeyboardInterrupt):
        click.echo()
        return None
    finally:
        signal.signal(signal.SIGINT, handler)


async def _catch_up(support: Coordinator) -> None:
    """SQLite has no worker of its own, so each command does what has fallen due."""
    if on_sqlite(support):
        await support.catch_up()


def _show_aside(turn: Turn) -> None:
    """What staff would see."""
    if not turn.reply:
        why = f"{turn.taken_by} has the conversation" if turn.taken_by else f"shadow mode; it would say: {turn.draft}"
        click.secho(f"[no reply: {why}]", fg="yellow", err=True)
    elif handoff := turn.handoff:
        click.secho(f"[handoff {handoff.id}] {handoff.root_cause} {handoff.recommended_action}", fg="yellow", err=True)
