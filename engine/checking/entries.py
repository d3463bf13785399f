"""The numbers on each line, each with its label."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.checking.labels import ROW_INDEX, UNLABELLED, Label, Vocabulary
from descent_lab.engine.checking.lines import MAX_TOKENS, TOO_LONG, UNSIGNED

_TOKEN = re.compile(
    rf"(?P<number>(?:(?<!-)[-+])?(?:{UNSIGNED}|(?a:nan|inf(?:inity)?)\b))"
    r"(?P<unit>[\w%]++|\.\d[\d.]*+)?|(?P<word>[^\W\d]\w*+)|(?P<close>[\])])",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d]\w*+")
_START = re.compile(r"\b(?:init|start|before)", re.IGNORECASE)
_HEADER_SEPARATORS = [re.compile(text) for text in (r"[,;|\t]", r"\s{2,}|\t", r"\s+")]
_WHOLE_ARGUMENT = re.compile(r"^ point (\d{1,9}) loss")

Token = tuple[str, str, str, str]  # a number, its unit, a word or a closing bracket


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
    numbers: list[int] = field(default_factory=list)  # their places among the tokens


def lines_of(texts: list[str], vocabulary: Vocabulary) -> Iterator[Line]:
    header = ""
    # Lines that differ only in their numbers are labelled alike, so that is done once.
    known: dict[Hashable, tuple[dict[Key, int], int]] = {}
    for text in _with_lists_joined(_with_subscripts_as_steps(texts, vocabulary)):
        if len(tokens := _TOKEN.findall(text)) > MAX_TOKENS:
            raise InputError(TOO_LONG, "trace")
        numbers, units, words, closes = zip(*tokens, strict=True) if tokens else [()] * 4
        shape = header, words, closes, units, *map(str.isdigit, numbers)
        if shape not in known:
            known[shape] = _places(tokens, header, vocabulary)
        places, brackets = known[shape]
        if places:
            cells = {key: numbers[place] for key, place in places.items()}
            yield Line(cells, any(words) and bool(_START.search(text)), brackets)
        elif any(words):
            header = text


def _places(tokens: list[Token], header: str, vocabulary: Vocabulary) -> tuple[dict[Key, int], int]:
    """Each number's column and its place among the tokens, and how many lists they come in."""
    runs, brackets = _runs(tokens)
    is_bare = not any(run.words for run in runs)
    named = list(_labelled(runs, tokens, vocabulary))
    if named and is_bare and (titles := _titles(header, len(named), vocabulary)):
        named = list(zip(titles, runs[0].numbers, strict=True))
    seen: Counter[Label] = Counter()
    places = {}
    for label, place in named:
        places[Key(label, seen[label])] = place
        seen[label] += 1
    return places, brackets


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


def _runs(tokens: list[Token]) -> tuple[list[_Run], int]:
    runs, brackets, after_number = [_Run()], 0, False
    for place, (number, unit, word, close) in enumerate(tokens):
        if word:
            if runs[-1].numbers:
                runs.append(_Run())
            runs[-1].words.append(word)
        elif number and not unit:  # 12ms and 50% are not results
            runs[-1].numbers.append(place)
        brackets += bool(close) and after_number
        after_number = bool(number)
    return runs, brackets


def _labelled(
    runs: list[_Run], tokens: list[Token], vocabulary: Vocabulary
) -> Iterator[tuple[Label, int]]:
    waiting: list[Label] = []  # as "cost" does in "cost after 10 iterations: 4.5"
    for run, following in zip(runs, [*runs[1:], _Run()], strict=True):
        labels = [*waiting, *vocabulary.labels(run.words)]
        labels = [label for label in labels if label.role != "unknown"] or labels[-1:]
        numbers, waiting = run.numbers, []
        unit = vocabulary.labels(following.words[:1])[0]
        counts_steps = unit.role == "step" and (
            unit.word.endswith("s") or [word.lower() for word in run.words[-1:]] == ["after"]
        )
        is_count = len(numbers) == 1 and tokens[numbers[0]][0].isdigit()
        if is_count and counts_steps and labels[-1] != unit:
            del following.words[0]
            labels.append(unit)
        if len(labels) == len(numbers) and labels[-1].role != "step":
            yield from zip(labels, numbers, strict=True)
            continue
        if labels[-1].role == "step" and numbers:
            yield labels.pop(), numbers[0]
            numbers = numbers[1:]
            if not numbers:
                waiting = labels if vocabulary.labels(following.words)[0].role == "unknown" else []
            if len(labels) == len(numbers):
                yield from zip(labels, numbers, strict=True)
                continue
        yield from ((labels[-1] if labels else UNLABELLED, number) for number in numbers)


@lru_cache(maxsize=1)
def _cuts(header: str, vocabulary: Vocabulary) -> list[list[Label]]:
    """The header's labels, for each way of cutting it up."""
    cuts = (map(_WORD.findall, separator.split(header)) for separator in _HEADER_SEPARATORS)
    return [[vocabulary.labels(words)[-1] for words in cells if words] for cells in cuts]


def _titles(header: str, count: int, vocabulary: Vocabulary) -> list[Label] | None:
    """One label for each of `count` numbers, if a cut of the header has that many."""
    cuts, size = _cuts(header, vocabulary) if header else [], vocabulary.size
    for labels in sorted(cuts, key=lambda cut: len(cut) != count):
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
