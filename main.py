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
    from descent_lab.engine.runs.run import Run
    from descent_lab.engine.session.experiment import Experiment


def main(words: Sequence[str] | None = None) -> int:
    # The matrices here are small: more threads only cost start-up time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    # Importing makes many objects and no garbage, so looking for it early is wasted time.
    gc.set_threshold(100_000)

    from descent_lab.engine.base.errors import InputError
    from descent_lab.engine.cli.arguments import parse_arguments
    from descent_lab.engine.cli.console import make_output_safe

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
    from descent_lab.engine.cli.commands import check_command, run_command
    from descent_lab.engine.cli.source import open_source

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
    from descent_lab.engine.base.errors import InputError
    from descent_lab.gui.system import QT_HINT

    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError as error:  # a system library is missing
        raise InputError(f"{error}\n{QT_HINT}") from None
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
