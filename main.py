"""Descent Lab: reads the arguments, then opens the window or runs a command."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from descent_lab.engine.base.types import Announce


def main(words: Sequence[str] | None = None) -> int:
    from descent_lab.engine.cli.console import complain

    return _main(words, complain)


def window(words: Sequence[str] | None = None) -> int:
    """For a menu entry or a double-click, where there is no console to complain in."""
    return _main(words, _alert)


def _alert(text: str) -> None:
    from descent_lab.engine.base.errors import InputError
    from descent_lab.engine.cli.console import complain
    from descent_lab.gui.system import alert_without_qt

    complain(text)
    try:
        _launcher().show_refusal(text)
    except InputError:
        alert_without_qt(text)


def _main(words: Sequence[str] | None, complain: Callable[[str], None]) -> int:
    # The matrices here are small: more threads only cost start-up time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    # Importing makes many objects and no garbage, so looking for it early is wasted time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # so is looking for it on the way out

    from descent_lab.engine.base.errors import InputError, describe
    from descent_lab.engine.cli.console import make_output_safe, say

    make_output_safe()
    try:
        try:
            return _carry_out(sys.argv[1:] if words is None else words)
        finally:
            say()  # what --help printed is still to be written
    except InputError as error:
        complain(str(error))
        return 2
    except OSError as error:
        complain(describe(error))
        return 2
    except KeyboardInterrupt:
        return 130


def _carry_out(words: Sequence[str]) -> int:
    from descent_lab.engine.cli.arguments import parse_arguments
    from descent_lab.engine.cli.console import say

    given = vars(parse_arguments(words))
    if command := given.pop("command"):
        from descent_lab.engine.cli.status_line import status_line

        with status_line() as announce:
            answer = _answer(command, given, announce)
        say(answer)
        return 0
    return _open_window(given, words)


def _answer(command: str, given: dict[str, Any], announce: "Announce") -> str:
    as_json = given.pop("json")
    if command == "debug":
        from descent_lab.engine.cli.debug import debug_command

        announce("Running the program and checking its steps")
        return debug_command(as_json, **given)

    from descent_lab.engine.api.options import Options
    from descent_lab.engine.cli.commands import check_command, run_command

    trace, gradebook = given.pop("trace", None), given.pop("gradebook", None)
    if command == "check":
        return check_command(Options.of(given), as_json, trace, gradebook, announce)
    return run_command(
        Options.of(given), as_json, lambda *asked: _launcher().artist(*asked), announce
    )


def _open_window(given: dict[str, Any], words: Sequence[str]) -> int:
    from descent_lab.engine.api.options import Options
    from descent_lab.engine.api.source import open_source
    from descent_lab.engine.files.lessons import FIRST_LESSON

    options = Options.of(given)
    if options.file and _is_program(options.file):
        if len([word for word in words if word != "--"]) > 1:
            from descent_lab.engine.base.errors import InputError

            raise InputError("A program takes no other file or setting. It has its own.")
        source = open_source(Options.of({}), FIRST_LESSON)
        return int(_launcher().open_window(source, FIRST_LESSON, None, program=options.file))
    source = open_source(options, FIRST_LESSON)
    own = options.file or options.formula is not None
    lesson = None if own else options.lesson or FIRST_LESSON
    return int(_launcher().open_window(source, lesson, options.until, resume=not words))


def _is_program(path: Path) -> bool:
    from descent_lab.engine.checking.programs.source import is_program

    return is_program(path)


def _launcher() -> ModuleType:
    from descent_lab.engine.base.errors import InputError
    from descent_lab.gui.system import qt_hint

    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError as error:  # a system library is missing
        raise InputError(f"{error}\n{qt_hint()}") from None
    from descent_lab.gui import launch

    return launch


def _import_this_checkout() -> None:
    """`python main.py` runs the code beside it, whatever the folder is called."""
    from importlib.util import module_from_spec, spec_from_file_location

    spec = spec_from_file_location("descent_lab", Path(__file__).with_name("__init__.py"))
    assert spec and spec.loader
    sys.modules[spec.name] = package = module_from_spec(spec)
    spec.loader.exec_module(package)


if __name__ == "__main__":
    _import_this_checkout()
    sys.exit(main())
