"""Tells a line's units apart, which a shop only counts.

Returns take a line's units from the first, and exchanges from the last. So a unit keeps its number whatever happens
to the others, and a ground can name it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from .records import Line, LineStatus, Order


@dataclass(frozen=True, slots=True)
class Unit:
    line: Line
    number: int
    """From 1."""

    @property
    def id(self) -> str:
        return self.line.id if self.number == 1 else f"{self.line.id}#{self.number}"


def units_of(line: Line, status: LineStatus) -> range:
    """The numbers of the line's units that are in this state."""
    in_order: list[LineStatus] = ["return_received", "return_open", "kept", "exchanged"]
    first = 1 + sum(map(line.count, in_order[: in_order.index(status)]))
    return range(first, first + line.count(status))


def units_in(order: Order, status: LineStatus) -> Iterator[Unit]:
    return (Unit(line, number) for line in order.lines for number in units_of(line, status))


def name_units(order: Order, lines: Iterable[Line]) -> str:
    """Each of `lines` stands for one unit."""
    return counted(order, ((line, line.name) for line in lines))


def name_items(order: Order, status: LineStatus | None = None) -> str:
    """All that the order holds, or all of it that is in one state."""
    return name_counts(order, {line.id: line.count(status) if status else line.quantity for line in order.lines})


def name_counts(order: Order, counts: Mapping[str, int]) -> str:
    """`counts` are units, by their line's id."""
    by_name = Counter[tuple[str, str]]()
    for line in order.lines:
        by_name[line.name, line.name] += counts.get(line.id, 0)
    return _listed(order, +by_name)


def counted(order: Order, units: Iterable[tuple[Line, str]]) -> str:
    """Lists units, each given as its line and the words for it."""
    return _listed(order, Counter((line.name, words) for line, words in units))


def _listed(order: Order, counts: Mapping[tuple[str, str], int]) -> str:
    """A count is given wherever the order holds more than one of an item."""
    ordered = Counter[str]()
    for line in order.lines:
        ordered[line.name] += line.quantity
    times = "\N{MULTIPLICATION SIGN}"
    return ", ".join(f"{n} {times} {words}" if ordered[name] > 1 else words for (name, words), n in counts.items())
