"""Results go to standard output, and everything else to standard error."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from cyclopts import Parameter

from bot.text import printable

Config = Annotated[Path | None, Parameter(help="A TOML settings file.")]
Json = Annotated[bool, Parameter(help="Print one JSON document instead of tables.")]
StoreAddress = Annotated[str | None, Parameter(help="The journal: redis://host:port/db, or an SQLite file.")]
StrategyName = Annotated[str | None, Parameter(help="value, model, or a Python file of your own.")]


def warn(message: str, label: str = "warning") -> None:
    print(f"{label}: {printable(message)}", file=sys.stderr)


def print_json(document: object) -> None:
    sys.stdout.buffer.write(msgspec.json.Encoder(decimal_format="number").encode(document) + b"\n")


def print_table(
    title: str, columns: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1
) -> None:
    """The first `text_columns` are aligned left, and the rest, as numbers, right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for place, column in enumerate(columns):
        table.add_column(
            Text(printable(column)), justify="left" if place < text_columns else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 200)
    console.print(Text(printable(title), style="bold"))
    console.print(table)
    console.print()
