"""What the offline engine does about each kind of concern. It proposes, the gates decide, and the customer agrees."""

from ...assignment import Assignment
from . import account, billing, returns
from .desk import Desk

_PLAYBOOKS = returns.PLAYBOOKS | billing.PLAYBOOKS | account.PLAYBOOKS


async def work(assignment: Assignment) -> None:
    for concern in assignment.unsettled():
        desk = Desk(assignment, concern)
        if playbook := _PLAYBOOKS.get(concern.kind):
            await playbook(desk)
        else:
            await desk.escalate(f"The offline engine has no playbook for `{concern.kind}`.")
