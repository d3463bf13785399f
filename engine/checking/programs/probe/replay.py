"""Runs a loop again from its saved state, for a few steps, and reports what it was asked to."""

from __future__ import annotations

import builtins
import sys
import traceback
import warnings
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from time import perf_counter
from typing import Any

from .compiled import Compiler, Form
from .first_run import FirstRun
from .symbols import Symbol, accepting_symbols
from .syntax import Span
from .values import Packed, kind_of, library, packed
from .variables import Path, Scope, cells_of

_MOST_BYTES = 40_000_000  # of one expression's values in one step
_LARGE = 10_000  # bytes
_MOST_VISITS = 300


class _Enough(BaseException):
    """Ends a replay, whatever the program catches."""


class Replay:
    """One replay. The request's entries are described in `replayer.py`, where they are made."""

    def __init__(self, run: FirstRun, request: dict[str, Any]) -> None:
        self._run, self._asked = run, request
        self._entry = run.entries[request["outer"]][request["entry"]]
        self._paths: list[Path] = request["paths"]
        self._step, self._deadline = -1, perf_counter() + request["seconds"]
        self._held: list[tuple[Path, list[Any]]] = []
        self._in_step = False
        self._seen: dict[Span, list[Any]] = {}
        self._last_seen: dict[Span, Any] = {}
        self._large: dict[bytes, bytes] = {}
        self._fresh: list[tuple[Span, Packed | None]] = []
        self._scope = Scope(self._entry.cells, run.names)
        self.reply: dict[str, Any] = {"numbers": [], "points": [], "traces": [], "visits": []}
        self.reply.update(surveys=[], reached={}, error=None, ended=False, first_visits=[])

    def carry_out(self, compiler: Compiler) -> dict[str, Any]:
        asked, run = self._asked, self._run
        vars(builtins).update(
            _dl_tick=self._tick,
            _dl_in_time=self._in_time,
            _dl_between=self._between,
            _dl_each=self._each,
            _dl_see=self._see,
            _dl_after=self._after,
            _dl_extra=self._extra,
            # A file may now be closed, or never have been opened.
            _dl_refused=(OSError, ValueError, NameError),
        )
        warnings.simplefilter("ignore")
        self._entry.before.restore(asked["precise"])
        _set_precision(asked["precise"])
        try:
            for path, numbers in asked["given"]:
                self._scope.fill(path, numbers)
            facts = {**asked, "local_names": tuple(self._entry.cells)}
            facts["is_held"] = asked["held"] is not None
            form = Form(*(facts[name] for name in Form._fields))
            loop = compiler.load(asked["source"], form, self._entry.cells)
            run.scopes[asked["outer"]] = None
            with accepting_symbols(run.names) if asked["symbolic"] else nullcontext():
                while True:
                    before = self._step
                    loop()
                    if not asked["ignore_stops"] or self._step == before:
                        break
            self.reply["ended"] = True
            self._tick(is_last=True)
        except _Enough:
            pass
        except (Exception, SystemExit) as error:
            lines = traceback.walk_tb(error.__traceback__)
            own = [line for frame, line in lines if frame.f_code.co_filename == run.path]
            self.reply["error"] = f"{type(error).__name__}: {error}"[:300], own[-1] if own else 0
            self._end_step()
        return self.reply

    def _between(self) -> None:
        """What an epoch does after its last batch is no part of that step."""
        self._in_step = False

    def _in_time(self) -> None:
        if perf_counter() > self._deadline:
            raise _Enough

    def _each(self, loop: int, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            if loop == self._asked["tick"]:
                self._tick()
            yield item

    def _tick(self, is_last: bool = False) -> None:
        asked = self._asked
        self._step = step = self._step + 1
        self._in_step = True
        is_last = (
            is_last or step >= asked["steps"] or (step > 1 and perf_counter() > self._deadline)
        )
        # Of a long run, about a thousand steps are kept from each doubling of its length.
        stride = 1 if asked["visits"] else 1 << (step >> 11).bit_length()
        is_skipped = step < asked["first"] or step % stride
        if is_skipped and not is_last and step != asked["first"]:
            return
        self._end_step()
        inner = self._run.scopes[asked["tick"]] if asked["tick"] != asked["outer"] else None
        cells = {**self._entry.cells, **cells_of(inner)} if inner else self._entry.cells
        self._scope = scope = Scope(cells, self._run.names, step)
        if step == asked["first"] and asked["start"]:
            scope.separate([path for path, _ in (*asked["start"], *(asked["held"] or [[]])[0])])
        for path, numbers in asked["start"] if step == asked["first"] else ():
            scope.fill(path, numbers)
        for path, numbers in asked["restarts"].get(step, ()):
            scope.fill(path, numbers)
        self.reply["numbers"].append(step)
        self.reply["first_visits"].append(len(self.reply["visits"]))
        self.reply["points"].append([_read(scope, path) for path in self._paths])
        if asked["survey"]:
            self.reply["surveys"].append(survey(scope))
        if is_last:
            raise _Enough
        if asked["held"] is not None:
            self._held = asked["held"][step - asked["first"]]
            if asked["symbolic"]:
                self._held = [(path, [*map(Symbol, names)]) for path, names in self._held]
            self._hold()

    def _end_step(self) -> None:
        if self._asked["traced"] and self.reply["numbers"]:
            self.reply["traces"].append({key: _joined(each) for key, each in self._seen.items()})
        self._seen, self._last_seen = {}, {}

    def _hold(self) -> None:
        for path, numbers in self._held:
            with suppress(StopIteration, LookupError):  # it has changed its shape
                self._scope.fill(path, numbers)

    def _see(self, key: Span, value: Any) -> Any:
        if self._asked["visits"] and not self.reply["numbers"]:
            return value
        if type(value) is float or type(value) is int:
            block = packed(value)
        elif self._last_seen.get(key, self) is value and not self._asked["visits"]:
            is_number = getattr(value, "ndim", 1) == 0
            block = packed(value) if is_number else None  # a whole table, read for each row
        elif self._asked["symbolic"]:
            items = value if isinstance(value, list) else getattr(value, "flat", [value])
            texts = [each.text for each in items if isinstance(each, Symbol)]
            self._seen.setdefault(key, []).extend(texts)
            return value
        else:
            self._last_seen[key], block = value, self._shared(packed(value))
        if self._asked["visits"]:
            self._fresh.append((key, block))
        elif not block or not self._in_step:
            self.reply["reached"][key] = None
        else:
            blocks = self._seen.setdefault(key, [])
            if len(blocks) * len(block[1]) < _MOST_BYTES:
                blocks.append(block)
        return value

    def _shared(self, block: Packed | None) -> Packed | None:
        """Equal large blocks become one object, which is then sent and kept only once."""
        if not block or len(data := block[1]) < _LARGE:
            return block
        known = self._large.setdefault(data[:: len(data) // 500 | 1], data)
        return block[0], known if known == data else data

    def _extra(self, place: int, evaluate: Any) -> None:
        """An expression that the loop does not hold, such as a cost that is called after it."""
        hooks, value = vars(builtins), None
        hooks.update(_dl_tick=None, _dl_see=lambda _, value: value)
        with suppress(Exception):
            value = evaluate(None)
        hooks.update(_dl_tick=self._tick, _dl_see=self._see)
        self._seen.pop((0, place, 0, 0), None)
        self._last_seen.pop((0, place, 0, 0), None)
        self._see((0, place, 0, 0), value)

    def _after(self, line: int, returned: Any = None) -> Any:
        if self._held:
            self._hold()
        if self._asked["visits"]:
            if self.reply["numbers"]:
                self._visit(line)
            self._fresh = []
        return returned

    def _visit(self, line: int) -> None:
        """Past a step's first few visits, only the latest to each line is kept."""
        visits, kept = self.reply["visits"], self.reply["first_visits"][-1] + _MOST_VISITS
        visits[kept:] = [each for each in visits[kept:] if each[0] != line]
        values = [(key, (block[0], block[1][:8000])) for key, block in self._fresh if block]
        visits.append((line, values, [_read(self._scope, path) for path in self._paths]))


def _joined(blocks: list[Any]) -> Any:
    """An expression's values in one step, with the times that it was reached as the first axis."""
    if not blocks or isinstance(blocks[0], str):
        return blocks
    data = b"".join(data for _, data in blocks)
    is_alike = all(shape == blocks[0][0] for shape, _ in blocks)
    return ((len(blocks), *blocks[0][0]) if is_alike else (1, len(data) // 8)), data


def _read(scope: Scope, path: Path) -> Packed | None:
    try:
        return packed(scope.read(path))
    except (LookupError, AttributeError, ValueError, TypeError):
        return None


def survey(scope: Scope) -> dict[Path, tuple[Packed | None, str, int, bool]]:
    """Each variable's numbers, its type, its identity, and whether torch differentiates by it."""
    return {
        path: (
            packed(value),
            kind_of(value),
            id(value) if isinstance(value, list) or library(value) else 0,
            bool(library(value) == "torch" and value.requires_grad and value.is_leaf),
        )
        for path, value in scope.variables()
    }


def at_end(run: FirstRun, outer: int, entry: int, tick: int, paths: list[Path]) -> list[Any]:
    """These variables as the real run left them."""
    ended = run.entries[outer][entry]
    ended.after.restore()
    found = []
    for path in paths:
        for step in (ended.passes[tick], ended.passes[tick] - 1):  # a table may have no last row
            scope = Scope({**ended.cells, **ended.last_cells[tick]}, run.names, step)
            if value := _read(scope, path):
                break
        found.append(value)
    return found


def at_start(run: FirstRun, outer: int, entry: int) -> Any:
    began = run.entries[outer][entry]
    began.before.restore()
    return survey(Scope(began.cells, run.names))


_torch_defaults: list[Any] = []


def _set_precision(precise: bool) -> None:
    if torch := sys.modules.get("torch"):
        if not _torch_defaults:
            _torch_defaults.extend([torch.get_default_dtype(), torch.Tensor.float, torch.float32])
        default, to_float, single = _torch_defaults
        torch.set_default_dtype(torch.float64 if precise else default)
        torch.Tensor.float = torch.Tensor.double if precise else to_float
        vars(torch)["float32"] = vars(torch)["float"] = torch.float64 if precise else single
