"""What the words beside a printed number say that it is."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from descent_lab.engine.problems.problem import Problem

# "named" is a variable of the formula or a term of the data; "vector" is parameters in order.
Role = Literal["step", "loss", "intercept", "slope", "vector", "named", "other", "unknown"]


class Label(NamedTuple):
    """A role, and the word that suggested it."""

    role: Role
    word: str


UNLABELLED = Label("unknown", "")
ROW_INDEX = Label("step", "index")

_WORDS: dict[Role, str] = {
    "other": r"grad\w*|\w+grad|deriv\w*|d(?:j|l|f|w|b|m|c|x|y|theta|θ|loss|cost)\d*|d|g[xywb]?\d*"
    r"|delta\w*|diff\w*|change|norm|lr|alpha|α|eta|η|rate|time|elapsed|seconds|size|length|tol\w*"
    r"|val|validation|test|acc|accuracy|r2|score|v[xywb]?\d*|velocity|momentum|batch|pred\w*|mae"
    r"|samples|examples|rows|shape|seed|mean|std|mu|sigma|true|actual",
    "step": r"steps?|iter|iters|iterations?|itr|it|epochs?|i|k|t|n|index",
    "loss": r"loss|losses|costs?|j|l|f|fx|r?mse|sse|rss|errors?|err|objective",
    "intercept": r"b|c|bias|intercept|const|constant|offset",
    "slope": r"(?:w|m|a|weights?|slopes?|coefs?|coeffs?|coefficients?)\d*",
    "vector": r"(?:thetas?|θ|betas?|β|params?|parameters?|p|point|position|pos)\d*|(?:th|t|b|x)\d+",
}
_PATTERNS = {role: re.compile(words) for role, words in _WORDS.items()}
# Words that change nothing beside the name of a loss, as in "mean squared error".
_KINDS_OF_LOSS = {"mean", "batch", "val"}


class Vocabulary:
    """The words that a student may use for one problem's quantities."""

    def __init__(self, problem: Problem) -> None:
        self.size = problem.size
        self.is_data = problem.fit is not None
        self.row_counts = {str(fit.rows), str(len(fit.data.table))} if (fit := problem.fit) else ()
        self._is_typed = not fit or bool(fit.model.tree)  # the user named the parameters
        names = problem.names if self._is_typed else problem.term_names
        self.has_intercept = bool(fit and not self._is_typed and not fit.model.is_weight.all())
        self.places = {_plain(name): place for place, name in enumerate(names)}
        if self._is_typed:
            self.places |= {_plain(name): place for place, name in enumerate(problem.symbols)}
        self._known: dict[tuple[str, ...], tuple[Label, ...]] = {}

    def labels(self, words: Sequence[str]) -> tuple[Label, ...]:
        """What these words name, in order. There is always at least one label."""
        key = tuple(words[-12:])
        if key not in self._known:
            self._known[key] = self._labels(key)
        return self._known[key]

    def _labels(self, words: Sequence[str]) -> tuple[Label, ...]:
        found = [label for word in words for label in self._of_word(word)]
        if any(label.role == "loss" for label in found):
            found = [label for label in found if label.word not in _KINDS_OF_LOSS]
        if any(label.role == "other" for label in found):
            return (Label("other", " ".join(label.word for label in found)),)
        return tuple(found) or (Label("unknown", _plain(words[-1])) if words else UNLABELLED,)

    def _of_word(self, word: str) -> list[Label]:
        if role := self._role(_plain(word)):
            return [Label(role, _plain(word))]
        parts = word.lower().split("_")  # as in final_w, dj_dw and train_loss
        found = [Label(role, part) for part in parts if (role := self._role(part))]
        if parts[0] == "val":
            return [Label("other", _plain(word))]
        return [label for label in found if label.role == "other"] or found[:1]

    def _role(self, word: str) -> Role | None:
        usual = next((role for role, words in _PATTERNS.items() if words.fullmatch(word)), None)
        if word in self.places and (self._is_typed or usual in (None, "other")):
            return "named"
        if not self.is_data and word in ("y", "z", "value"):
            return "loss"
        return "vector" if self._is_typed and usual in ("slope", "intercept") else usual


def _plain(word: str) -> str:
    return word.lower().replace("_", "")
