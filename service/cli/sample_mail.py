"""Where the sample shop's mail goes, under a command."""

import os
from collections.abc import Awaitable, Callable

import click

Deliver = Callable[[str, str, str], Awaitable[None]]


async def print_mail(to: str, subject: str, body: str) -> None:
    click.secho(f"[sample shop mail to {to}] {subject}: {body}", fg="cyan", err=True)


def smtp_or_print() -> Deliver:
    if not (url := os.environ.get("CASEWORK_SMTP_URL")):
        return print_mail
    from ...shop.smtp import SmtpMailer

    try:
        return SmtpMailer(url, sender=os.environ.get("CASEWORK_MAIL_FROM", "support@example.com")).send_mail
    except ValueError as error:
        raise click.ClickException(str(error)) from error
