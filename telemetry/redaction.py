"""Keeps card numbers out of prompts, storage and traces."""

import re
import traceback

_DIGIT_RUN = re.compile(r"\d(?:[\s.,_/\u2010-\u2015-]{0,3}\d){12,}")
_DIGITS = re.compile(r"\d+")
_SECURITY_CODE = re.compile(r"(?i)\b(cv[vc]2?|csc|security code)(\W{0,3}(?:is\W{1,3})?)\d{3,4}\b")


def mask_cards(text: str) -> str:
    """Replace each card number with its last four digits, and drop security codes."""
    return _SECURITY_CODE.sub(r"\1\2[removed]", _DIGIT_RUN.sub(_mask_run, text))


def _mask_run(match: re.Match[str]) -> str:
    # A card may stand beside other digits, such as its expiry date, so every stretch of groups is tried.
    run, groups = match[0], list(_DIGITS.finditer(match[0]))
    hidden: list[tuple[int, int, str]] = []
    for first, opening in enumerate(groups):
        parts: list[str] = []
        for closing in groups[first : first + 19]:
            parts.append(closing[0])
            if sum(map(len, parts)) > 19:
                break
            if not _is_card(parts):
                continue
            if hidden and opening.start() < hidden[-1][1]:
                start, end, ending = hidden.pop()
                hidden.append((start, max(end, closing.end()), ending))
            else:
                hidden.append((opening.start(), closing.end(), "".join(parts)[-4:]))
    for start, end, ending in reversed(hidden):
        run = f"{run[:start]}[card ending {ending}]{run[end:]}"
    return run


def _is_card(parts: list[str]) -> bool:
    if len(number := "".join(parts)) < 13 or not 2 <= int(number[0]) <= 6:
        return False
    shape = [len(part) for part in parts]
    if shape in ([4, 4, 4, 4], [4, 6, 5]):
        return True  # A mistyped card fails its check digit, and is nearly as secret.
    if len(shape) > 1 and shape[0] not in (1, 4, 8):
        return False  # A list of order numbers passes the check digit one time in ten.
    digits = list(map(int, number))
    return (sum(digits[-1::-2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])) % 10 == 0


def located(error: BaseException) -> str:
    """Its type and where it was raised. Its text may hold a customer's details."""
    frames = [] if isinstance(error, TimeoutError) else traceback.extract_tb(error.__traceback__)
    return type(error).__name__ + "".join(f" at {each.filename}:{each.lineno}" for each in frames[-1:])
