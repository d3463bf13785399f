"""Descent Lab: reads the arguments, then opens the window or runs a command."""

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.descent.run import Run
    from engine.experiment import Experiment


def main(words: Sequence[str] | None = None) -> int:
    # Installed, engine/ and gui/ sit beside this file rather than at the top of site-packages.
    if (home := str(Path(__file__).resolve().parent)) not in sys.path:
        sys.path.insert(0, home)
    # The matrices here are small: more threads only cost start-up time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    # Importing makes many objects and no garbage, so looking for it early is wasted time.
    gc.set_threshold(100_000)

    from engine.cli.arguments import parse_arguments
    from engine.cli.console import make_output_safe
    from engine.errors import InputError

    make_output_safe()
    arguments = parse_arguments(sys.argv[1:] if words is None else words)
    try:
        return _carry_out(arguments)
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `descent-lab run … | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


def _carry_out(arguments: Namespace) -> int:
    from engine.cli.commands import check_command, run_command
    from engine.cli.source import open_source

    if arguments.command == "run":
        print(run_command(arguments, _draw), flush=True)
    elif arguments.command == "check":
        print(check_command(arguments), flush=True)
    else:
        source = open_source(arguments)
        return int(_launcher().open_window(source, arguments.lesson, arguments.until))
    return 0


def _draw(experiment: "Experiment", run: "Run", arguments: Namespace) -> None:
    _launcher().draw_without_window(
        experiment, run, arguments.plot, arguments.picture, arguments.animation
    )


def _launcher() -> ModuleType:
    from engine.errors import InputError
    from gui.system import QT_HINT

    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError as error:  # a system library is missing
        raise InputError(f"{error}\n{QT_HINT}") from None
    from gui import launch

    return launch


if __name__ == "__main__":
    sys.exit(main())
