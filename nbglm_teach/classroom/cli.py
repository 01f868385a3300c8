"""The `nbglm` command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from ..errors import NBGLMError
from .build import build_exercises


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="nbglm", description="Tools for the negative binomial GLM course.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    build = commands.add_parser("build-exercises", help="write exercise notebooks from the solutions")
    build.add_argument(
        "--solutions", type=Path, default=Path("solutions"), metavar="DIR", help="default: solutions"
    )
    build.add_argument(
        "--out", type=Path, default=Path("exercises"), metavar="DIR", help="default: exercises"
    )
    build.set_defaults(command=_build)

    options = parser.parse_args(arguments)
    try:
        return options.command(options)
    except (NBGLMError, OSError) as error:
        print(f"nbglm: {error}", file=sys.stderr)
        return 1


def _build(options: argparse.Namespace) -> int:
    status = 0
    for path, written in build_exercises(options.solutions, options.out):
        if written:
            print(f"wrote {path}")
        else:
            print(
                f"kept {path}: someone has worked in it. Move it away to get a fresh copy.", file=sys.stderr
            )
            status = 1
    return status
