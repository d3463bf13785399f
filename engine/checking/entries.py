"""The numbers on each line, each with its label."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.checking.labels import ROW_INDEX, UNLABELLED, Label, Vocabulary
from descent_lab.engine.checking.lines import MAX_LINES, TOO_LONG, UNSIGNED

_TOKEN = re.compile(
    rf"(?P<number>(?:(?<!-)[-+])?(?:{UNSIGNED}|(?:nan|inf(?:inity)?)\b))(?P<unit>[\w%]++|\.\d[\d.]*+)?"
    r"|(?P<word>[^\W\d]\w*+)|(?P<close>[\])])",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d]\w*+")
_START = re.compile(r"\b(?:init|start|before)", re.IGNORECASE)
_HEADER_SEPARATORS = [re.compile(text) for text in (r"[,;|\t]", r"\s{2,}|\t", r"\s+")]
_WHOLE_ARGUMENT = re.compile(r"^ point (\d{1,9}) loss")
_MOST_TOKENS = 4 * MAX_LINES  # a whole history may be on one line


class Key(NamedTuple):
    """Which column a number belongs to."""

    label: Label
    place: int  # among the line's numbers with this label


class Line(NamedTuple):
    """The numbers of one printed line."""

    cells: dict[Key, str]
    is_start: bool  # it says that these are the starting values
    brackets: int  # how many bracketed lists its numbers come in


@dataclass
class _Run:
    """Numbers with no word between them, and the words before."""

    words: list[str] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)


def lines_of(texts: list[str], vocabulary: Vocabulary) -> Iterator[Line]:
    header: list[list[Label]] = []
    for text in _with_lists_joined(_with_subscripts_as_steps(texts, vocabulary)):
        runs, brackets = _runs(text)
        if not runs[0].numbers:
            header = _cuts(text, vocabulary) if runs[0].words else header
            continue
        named = list(_labelled(runs, vocabulary))
        is_bare = not any(run.words for run in runs)
        if is_bare and (titles := _titles(header, len(named), vocabulary.size)):
            named = list(zip(titles, runs[0].numbers, strict=True))
        seen: Counter[Label] = Counter()
        cells = {}
        for label, number in named:
            cells[Key(label, seen[label])] = number
            seen[label] += 1
        yield Line(cells, bool(_START.search(text)), brackets)


def _with_subscripts_as_steps(texts: list[str], vocabulary: Vocabulary) -> list[str]:
    """Working by hand, people write x₁ = 0.2, x₂ = 0.38, x₃ = 0.542, or J(1), J(2), J(3)."""
    arguments = [int(found[1]) for text in texts if (found := _WHOLE_ARGUMENT.search(text))]
    gaps = {later - earlier for earlier, later in pairwise(arguments)}
    if vocabulary.size > 1 or (len(arguments) > 2 and len(gaps) == 1 and min(gaps) > 0):
        texts = [_WHOLE_ARGUMENT.sub(r"step \1 loss", text) for text in texts]
    if vocabulary.is_data:
        return texts
    names = "|".join(map(re.escape, vocabulary.places))
    subscripted = re.compile(rf"\b({names})_?(\d++)(?= ?=)", re.IGNORECASE)
    subscripts = {number for text in texts for _, number in subscripted.findall(text)}
    if len(subscripts) <= vocabulary.size:
        return texts
    return [subscripted.sub(r"step \2 \1", text) for text in texts]


def _with_lists_joined(texts: list[str]) -> Iterator[str]:
    """Octave prints `theta =` and then one number to a line."""
    held: list[str] = []
    for text in texts:
        token = _TOKEN.fullmatch(text.strip())
        if held and token and token["number"]:
            held.append(text)
            continue
        if held:
            yield " ".join(held)
        held = [text] if text.rstrip().endswith((":", "=")) else []
        if not held:
            yield text
    yield " ".join(held)


def _runs(text: str) -> tuple[list[_Run], int]:
    runs, brackets, after_number = [_Run()], 0, False
    if len(tokens := _TOKEN.findall(text)) > _MOST_TOKENS:
        raise InputError(TOO_LONG, "trace")
    for number, unit, word, close in tokens:
        if word:
            if runs[-1].numbers:
                runs.append(_Run())
            runs[-1].words.append(word)
        elif number and not unit:  # 12ms and 50% are not results
            runs[-1].numbers.append(number)
        brackets += bool(close) and after_number
        after_number = bool(number)
    return runs, brackets


def _labelled(runs: list[_Run], vocabulary: Vocabulary) -> Iterator[tuple[Label, str]]:
    waiting: list[Label] = []  # as "cost" does in "cost after 10 iterations: 4.5"
    for run, following in zip(runs, [*runs[1:], _Run()], strict=True):
        labels = [*waiting, *vocabulary.labels(run.words)]
        labels = [label for label in labels if label.role != "unknown"] or labels[-1:]
        numbers, waiting = run.numbers, []
        unit = vocabulary.labels(following.words[:1])[0]
        counts_steps = unit.role == "step" and (
            unit.word.endswith("s") or [word.lower() for word in run.words[-1:]] == ["after"]
        )
        if len(numbers) == 1 and numbers[0].isdigit() and counts_steps and labels[-1] != unit:
            del following.words[0]
            labels.append(unit)
        if len(labels) == len(numbers) and labels[-1].role != "step":
            yield from zip(labels, numbers, strict=True)
            continue
        if labels[-1].role == "step" and numbers:
            yield labels.pop(), numbers[0]
            numbers = numbers[1:]
            if not numbers:
                waiting = [] if following.words else labels
            if len(labels) == len(numbers):
                yield from zip(labels, numbers, strict=True)
                continue
        yield from ((labels[-1] if labels else UNLABELLED, number) for number in numbers)


def _cuts(header: str, vocabulary: Vocabulary) -> list[list[Label]]:
    """The header's labels, for each way of cutting it up."""
    cuts = (map(_WORD.findall, separator.split(header)) for separator in _HEADER_SEPARATORS)
    return [[vocabulary.labels(words)[-1] for words in cells if words] for cells in cuts]


def _titles(cuts: list[list[Label]], count: int, size: int) -> list[Label] | None:
    """One label for each of `count` numbers, if a cut of the header has that many."""
    for labels in cuts:
        if len(labels) == count:
            return labels
        if len(labels) not in (count - 1, count - size + 1):
            continue
        roles = [label.role for label in labels]
        vectors = [at for at, role in enumerate(roles) if role in ("vector", "slope")]
        if len(labels) + size - 1 == count and len(vectors) == 1 and "intercept" not in roles:
            at = vectors[0]
            return labels[:at] + [labels[at]] * size + labels[at + 1 :]
        if len(labels) == count - 1 and "unknown" not in roles:
            return [ROW_INDEX, *labels]  # pandas gives its index no title
    return None
