"""Fits the offline engine's classifier to the model-written messages in `subagents/engines/offline/messages/`.

Run it after changing those messages or the classifier's features. It needs the sentence encoder.
"""

import random
import re
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from casework.subagents.engines.offline import encoder
from casework.subagents.engines.offline.classifier import CUT_BUCKETS, FAULTS, WEIGHTS, cut_features, features, softmax

FILES = sorted(WEIGHTS.with_name("messages").glob("*.txt"))
NO_REQUEST = {"background", "courtesy", "signature", "automatic", "answer", "second_thoughts", "unclear"}
JOINERS = (" ", " ", " ", " and ", " and ", ", ", ", and ", " also ", " and also ", " but ", " plus ", " oh and ")


class Stretch(NamedTuple):
    label: str
    fault: str
    text: str


Message = list[Stretch]


def digest() -> str:
    return sha256("".join(path.read_text("utf-8") for path in FILES).encode()).hexdigest()


def read(text: str) -> list[Message]:
    return [
        [
            Stretch(label, fault or (label if label in FAULTS else ""), words.replace(" //", "\n").replace("\n ", "\n"))
            for label, fault, words in re.findall(r"\{([\w.]+)\+?(\w*)\} ([^{]*)", line)
        ]
        for line in text.splitlines()
        if line.startswith("{")
    ]


def sentences(text: str) -> list[str]:
    return [each.strip() for each in re.split(r"(?<=[.!?])\s+|\n", text) if each.strip()]


def labelled(messages: Sequence[Message]) -> Iterator[Stretch]:
    """Each stretch, and each request among the other words that it may share a sentence with."""
    chance = random.Random(0)
    asides = [x.text for message in messages for x in message if x.label == "background" and len(x.text) < 70]
    for message in messages:
        for each in message:
            for text in sentences(each.text) if each.label in NO_REQUEST else [each.text]:
                yield each._replace(text=text.strip())
        requests = [each for each in message if each.label not in NO_REQUEST]
        wishes = [each for each in requests if each.label not in FAULTS] or requests
        if len(wishes) == 1 and len(message) > 1:
            body = "".join(each.text for each in message if each.label not in ("signature", "courtesy"))
            yield Stretch(wishes[0].label, max(each.fault for each in message), body.strip())
        elif len(wishes) == 1 and not re.match("withdraw|order_cancel.bare|new", wishes[0].label):
            texts = chance.sample([chance.choice(asides).strip(" \n.!"), wishes[0].text.strip(" \n.!")], 2)
            yield wishes[0]._replace(text=chance.choice(JOINERS[:6]).join(texts))


def gaps(messages: Sequence[Message]) -> Iterator[tuple[list[int], bool]]:
    """Those in the messages' own sentences, and in requests that are run together as a hurried writer would."""
    chance = random.Random(0)
    requests = [sentences(x.text) for message in messages for x in message if x.label not in NO_REQUEST]
    rows = [[each.text for each in message] for message in messages]
    for _ in range(2 * len(messages)):
        first, second = chance.choice(requests)[-1].rstrip(".!?,"), chance.choice(requests)[0]
        mark, _, joiner = chance.choice(JOINERS).partition(" ")
        rows.append([f"{first}{mark} ", joiner + chance.choice((second, second.lower()))])
    for texts in rows:
        starts, whole = set(np.cumsum([len(text) for text in texts]).tolist()), "".join(texts)
        for sentence in sentences(whole):
            offset = whole.find(sentence)
            yield from ((found, offset + at in starts) for at, found in cut_features(sentence).items())


def fit(rows: np.ndarray, answers: Sequence[int], count: int, decay: float, epochs: int = 16) -> np.ndarray:
    """Logistic regression, by gradient descent with momentum."""
    chance, wanted = np.random.default_rng(0), np.eye(count, dtype=np.float32)[list(answers)]
    weights, speed = np.zeros((2, rows.shape[1], count), np.float32)
    scale = np.ones((rows.shape[1], 1), np.float32)
    scale[-1] = 0.1  # The constant feature is in every row, and would swing.
    scale[: -encoder.BUCKETS - 1] = MEANING
    for epoch in range(epochs):
        for batch in np.array_split(chance.permutation(len(rows)), len(rows) // 128):
            some = rows[batch]
            slope = some.T @ (softmax(some @ weights) - wanted[batch]) / len(batch)
            speed = 0.9 * speed + slope * scale + decay * weights
            weights -= 6 * (1 - epoch / epochs) * speed
    return weights


MEANING = 1.5


def fit_cuts(messages: Sequence[Message]) -> np.ndarray:
    found, cut = (np.array(each) for each in zip(*gaps(messages), strict=True))
    weights, squares = np.zeros(CUT_BUCKETS), np.full(CUT_BUCKETS, 1.0)
    for _ in range(150):
        errors = 1 / (1 + np.exp(-weights[found].sum(axis=1))) - cut
        slope = np.bincount(found.ravel(), errors.repeat(found.shape[1]), CUT_BUCKETS) + 2 * weights
        squares += slope**2
        weights -= 0.5 * slope / np.sqrt(squares)
    return weights


def train(messages: Sequence[Message], encoders: Sequence[encoder.Encoder]) -> dict[str, np.ndarray]:
    stretches = list(dict.fromkeys(labelled(messages)))
    names = sorted({each.label for each in stretches})
    weights = {"cuts": fit_cuts(messages)}
    for each in encoders:
        rows, prefix = np.stack([features(x.text, each) for x in stretches]), "model" if each.has_model else "words"
        weights[f"{prefix}_labels"] = fit(rows, [names.index(x.label) for x in stretches], len(names), 1e-5)
        weights[f"{prefix}_faults"] = fit(rows, [FAULTS.index(x.fault) for x in stretches], len(FAULTS), 1e-5, 10)
    # Rounding changes no answer that was clear, and makes the file a fraction of the size.
    rounded = {name: (np.round(values * 16) / 16 + 0).astype(np.float16) for name, values in weights.items()}
    return rounded | {"names": np.array(names)}


def main() -> None:
    messages = [message for path in FILES for message in read(path.read_text("utf-8"))]
    weights = train(messages, [encoder.Encoder(encoder.fetch()), encoder.Encoder(None)])
    np.savez_compressed(WEIGHTS, digest=digest(), **weights)
    print(f"Fitted {len(weights['names'])} labels to {len(messages)} messages.")


if __name__ == "__main__":
    main()
