"""Tells what the customer wrote now from the mail that they quote and the signature below it."""

import itertools
import re

from ...subagents.engines.offline import cues

_WROTE = (
    r"^ *(?:On|Am|Le|El|Op|Il|Em) (?=.*\d).{5,200}?(?:\n.{0,100}?)?"
    r"\b(?:(?<! I )wrote|wrote(?=: *$)|(?:schrieb|schreef)\b.{0,100}?|a écrit|escribió|ha scritto|escreveu) ?:"
)
_HEADERS = (
    r"^[ *]*(?:From|Von|De|Van) ?:.*\n(?:[ *]*(?:To|Cc|Reply-To):.*\n){0,3}"
    r"[ *]*(?:Sent|Date|Subject|Gesendet|Datum|Envoyé|Enviado(?: el)?|Verzonden) ?:|^[ *]*From:.*@.*\n[ *]*To:"
)
_DIVIDER = r"^[ _-]*(?:Begin )?(?:Original|Forwarded|Reply|Previous) (?:Message|e-?mail)[ :_-]*$"
_SMALL_PRINT = (
    r"^[ *]*(?:confidentiality notice|disclaimer:|"
    r"this (?:e-?mail|message)\b.{0,80}\b(?:confidential|privileged|intended (?:only|solely)))"
)
# Where quoted lines are marked, the customer may have written below or between them. Otherwise the rest is the quote.
_QUOTED_MAIL = re.compile(
    rf"(?im)(?:{_WROTE}|{_DIVIDER})(?:(?=\s*>)|(?s:.*))|(?:{_HEADERS})(?s:.*)|{_SMALL_PRINT}.*(?:\n.+)*"
    r"|^ *(?:>|&gt;).*$|^ *_{5,} *$|^ *(?:sent from (?:my|yahoo|outlook|mail)|get outlook for)(?: \w+){0,3}\.? *$"
)
_FAREWELL = (
    r"(?:(?:many )?thanks|thank you|thx)(?: (?:so much|very much|a lot|again|in advance|for your help))?"
    r"|(?:thanks (?:and|&) )?(?:best |kind(?:est)? |warm(?:est)? )?regards|(?:all the )?best(?: wishes)?|cheers|"
    r"(?:yours )?(?:sincerely|faithfully|truly)|yours|warmly|respectfully|take care|br|rgds"
)
# On a line of its own, where a name may follow, or at the end of the last sentence.
_SIGN_OFF = re.compile(
    rf"(?im)^ *(?:[-_=*\u2014]{{2,}} *$|(?:{_FAREWELL})(?:[,.! ]*$|[,!] *-?(?=(?-i:[A-Z])|\w+(?: \w+)?$)))"
    rf"|(?<=[.!?] )(?:{_FAREWELL})(?:[,.! ]*$|, *(?=(?-i:[A-Z])))"
)
# With no farewell, a signature is a name above an address, after a finished sentence or a gap.
_NAME_ABOVE_ADDRESS = re.compile(
    r"(?i)(?:(?<=[.!?])|(?<=\w)(?<!\bto)(?<!\bis)(?<!\bat)(?= *\n *\n)) *\n\s*"
    r"(?=[-~\u2014 ]*[^\W\d][\w .'-]{0,40}(?:\n|[|,] ?)(?:.*\n){0,3}.*\d+ \w+ \w)"
)
_SENTENCE_LIKE = re.compile(
    r"(?i)\?|\b(?:i|my|me|please|also|p\.?s|cancel|refund|return|change|send|order|want|need|not|don'?t|new address|"
    r"(?-i:the)|is|are|was|were|has|have|but|still|never|arrived|came|broken?|damaged|missing|wrong|late)\b"
)
_BUSINESS_CARD = re.compile(
    r"(?i)\W*(?:(?:[\w&]+ ){1,3}(?:manager|department|team|director|specialist|inc|llc|ltd)\.?|please consider the environment.*)"
)
_SIGNATURE_LINES = 14


def own_words(text: str) -> str:
    """Without quoted mail and a signature, where a refund or an address is no request."""
    text = _QUOTED_MAIL.sub("", text).strip()
    last_lines = len(text) - len("\n".join(text.split("\n")[-_SIGNATURE_LINES:]))
    for ending in (_SIGN_OFF, _NAME_ABOVE_ADDRESS):
        if found := ending.search(text, max(last_lines, 1)):
            after = _SIGN_OFF.sub("", text[found.end() :]).split("\n")
            if _is_signature(after[0]):
                text = "\n".join((text[: found.start()].rstrip(), *itertools.dropwhile(_is_signature, after))).strip()
    return text


def _is_signature(line: str) -> bool:
    says_something = (cue.search(cues.plain(line)) for kind, cue in cues.CUES if kind not in ("loyalty", "human"))
    return bool(_BUSINESS_CARD.fullmatch(line)) or not (_SENTENCE_LIKE.search(line) or any(says_something))
