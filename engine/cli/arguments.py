"""What can be typed on the command line."""

from argparse import ArgumentError, ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from descent_lab.engine.base.version import VERSION
from descent_lab.engine.data.reading.options import DATE_ORDERS, DECIMALS, SEPARATORS
from descent_lab.engine.models.links import MODELS
from descent_lab.engine.models.losses import LOSSES
from descent_lab.engine.optimizers.rules import RULES, all_hyperparameters
from descent_lab.engine.optimizers.schedules import SCHEDULES
from descent_lab.engine.settings.settings import SCALES, STOP_RULES

_PURPOSES = {
    "": "Open the window. See also the commands run, check and debug, each with --help.",
    "run": "Run to the end with no window, and report.",
    "check": "Compare what a student's program printed with the right numbers.",
}


def parse_arguments(words: Sequence[str]) -> Namespace:
    command = words[0] if words and words[0] in _PURPOSES else ""
    if words and words[0] == "debug":
        return _parse_debug(words[1:])
    parser = ArgumentParser(
        f"descent-lab {command}".strip(),
        usage="%(prog)s [SOURCE] [settings]",
        description=_PURPOSES[command],
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"Descent Lab {VERSION}")
    parser.set_defaults(command=command)
    _add_source(parser)
    _add_settings(parser)
    if command:
        parser.add_argument("--json", action="store_true", help="print strict JSON")
    if command == "run":
        _add_exports(parser)
    if command == "check":
        add = parser.add_argument
        add("--trace", type=Path, metavar="FILE", help="what was printed, or a folder of such")
        add("--gradebook", type=Path, metavar="FILE", help="each file's result, as CSV")
    _add_hyperparameters(parser)
    return parser.parse_args(_attach_values(parser, words[bool(command) :]))


def _parse_debug(words: Sequence[str]) -> Namespace:
    parser = ArgumentParser(
        "descent-lab debug",
        description="Run a Python program once, with your rights, and check its gradient descent.",
        allow_abbrev=False,
    )
    parser.set_defaults(command="debug")
    add = parser.add_argument
    add("program", type=Path, metavar="PROGRAM", help="a .py file or a notebook")
    add("--python", metavar="EXE", help="default: the first found that has the program's imports")
    add("--loop", type=int, metavar="LINE", help="a line of the loop, if it is not found")
    add("--watch", action="append", metavar="NAME", help="a parameter, such as self.w (repeatable)")
    add("--time-limit", metavar="S", help="stop the program this long after its first loop starts")
    add("--json", action="store_true", help="print strict JSON")
    return parser.parse_args(words)


def _attach_values(parser: ArgumentParser, words: Sequence[str]) -> list[str]:
    """argparse would take the -1.2,1 of `--start -1.2,1` for an option."""
    valued = {
        name for action in parser._actions if action.nargs != 0 for name in action.option_strings
    }
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in valued and not word.startswith("--"):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _add_source(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("source (one of)").add_argument
    add("file", nargs="?", type=Path, metavar="FILE", help="data, an experiment or a program")
    add("second_file", nargs="?", type=Path, metavar="FILE2", help="y, if FILE holds only x")
    add("--lesson", metavar="NAME", help="a built-in lesson, such as houses")
    add("--formula", metavar="TEXT", help="a function of up to ten variables")
    add = parser.add_argument_group("reading a data file (worked out unless given)").add_argument
    add("--sheet", metavar="NAME", help="a workbook's sheet, by name or number")
    add("--separator", choices=SEPARATORS)
    add("--decimal", choices=DECIMALS)
    add("--header", type=int, metavar="LINE", help="the line of the column names; 0 for none")
    add("--dates", choices=DATE_ORDERS)
    add("--encoding", metavar="NAME", help="such as cp1252")


def _add_settings(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    add("--x", action="append", metavar="COL", help="a column, or a formula of them (repeatable)")
    add("--y", metavar="COL", help="the column to predict")
    add("--model", metavar="NAME", help=f"{', '.join(MODELS)}, or a formula such as a*exp(b*x)")
    add("--cost", metavar="NAME", help=", ".join(LOSSES))
    add("--l2", metavar="L", help="ridge: adds L/2m times the sum of the squared weights")
    add("--l1", metavar="L", help="lasso: adds L/m times the sum of the weights' sizes")
    add("--delta", metavar="D", help="where the Huber cost turns from a square to a line")
    add("--validation", metavar="SHARE", help="hold out this share of the rows, such as 0.25")
    add("--fix", action="append", metavar="NAME=V", help="hold a parameter still (repeatable)")
    add("--interactions", action="store_true", help="with --degree, products of features too")
    add("--scale", metavar="NAME", help=", ".join(SCALES))
    add("--degree", metavar="N", help="polynomial degree, up to 15")
    add("--no-intercept", action="store_true", help="fit through the origin")
    add = parser.add_argument_group("descent").add_argument
    add("--rate", metavar="R", help="the learning rate, or auto")
    add("--start", metavar="A,B", help="intercept first, in the data's units; or random")
    add("--steps", metavar="N", help="the most steps to take (default 1,000,000)")
    add("--stop", action="append", metavar="RULE=V", help=f"{', '.join(STOP_RULES)}; none; auto")
    add("--until", metavar="CONDITION", help="a breakpoint, such as 'loss < 1e6'")
    add("--optimizer", metavar="NAME", help=", ".join(RULES))
    add("--rule", metavar="TEXT", help="your own: 'v = 0.9*v + g; theta = theta - rate*v'")
    add("--hyper", action="append", metavar="NAME=V", help="any hyperparameter of the optimizer")
    add("--schedule", metavar="NAME", help=", ".join(SCHEDULES))
    add("--decay", metavar="V", help="the schedule's factor")
    add("--decay-every", metavar="N", help="steps between drops of the step schedule")
    add("--decay-steps", metavar="N", help="the step at which a cosine is 0 (default --steps)")
    add("--warmup", metavar="N", help="steps over which the rate rises, before the schedule")
    add("--noise", metavar="SD", help="add normal noise of this deviation to a formula's gradient")
    add("--batch", metavar="N", help="rows per step")
    add("--no-shuffle", action="store_true", help="take batches in file order")
    add("--seed", metavar="N", help="fixes shuffling, noise, held-out rows and a random start")


def _add_hyperparameters(parser: ArgumentParser) -> None:
    """`--beta V` is short for `--hyper beta=V`, wherever that name is free."""
    add = parser.add_argument_group("hyperparameters").add_argument
    for name, hyper in all_hyperparameters().items():
        with suppress(ArgumentError):
            pair = f"{name}={{}}".format
            add(
                f"--{name.replace('_', '-')}",
                action="append",
                dest="hyper",
                type=pair,
                metavar="V",
                help=hyper.meaning,
            )


def _add_exports(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("exports").add_argument
    for name, purpose in {
        "save": "the experiment, as a .descent file",
        "history": "every step, as CSV",
        "picture": "the plots, as PNG, SVG or PDF",
        "animation": "the run, as a GIF",
        "script": "a numpy program that repeats the run",
    }.items():
        add(f"--{name}", type=Path, metavar="FILE", help=purpose)
    add("--every", metavar="N", help="keep every Nth step of the history")
    add("--plot", metavar="NAME", help="one plot, such as loss, for the picture and animation")
