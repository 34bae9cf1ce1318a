"""Shared keywords. `cargo xtask generate` writes this file from the library's settings."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from ._tables import Path


class Reading(TypedDict, total=False):
    """How files are read.

    Attributes:
        layout: SAS input program that describes fixed-width files.
        catalog: SAS catalogue with the value labels; by default, the one beside the data set.
        na: More spellings of a missing value, besides an empty cell and NA.
        text: Read these columns as text, so that codes such as 1.10 stay as they are written.
        decimal: Decimal mark of text files; by default it is detected.
        separator: Separator of text files: one character, or `tab`; by default it is detected.
        encoding: Encoding of the text in a file, such as utf-8 or latin1; by default it is
            detected.
        header_line: Line of the header, from 1; by default it is detected.
        skip_after_header: Rows under the header that are no data, such as the texts of the
            questions.
        sheet: Sheet of an Excel workbook.
        member: Table to read from a zip or a SAS transport file that holds several.
        docs: Folder or zip with IBGE's layouts, dictionaries and deflators.
        dictionary: IBGE's dictionary; its labels are shown, and accepted in place of codes.
        deflator: IBGE's deflators; adds their factors as columns, such as Habitual and Efetivo.
        prices_of: Make the deflators give the prices of this quarter, such as 2020Q2.
        pool_visits: Let `over (partition by …)` gather rows of different quarters.
    """

    layout: Path
    catalog: Path
    na: str | float | Sequence[str | float]
    text: str | Sequence[str]
    decimal: Literal["point", "comma"]
    separator: str | float
    encoding: str | float
    header_line: int
    skip_after_header: int
    sheet: str | float
    member: str | float
    docs: Path
    dictionary: Path
    deflator: Path
    prices_of: str | float
    pool_visits: bool


class Style(TypedDict, total=False):
    """How a result is shown.

    Attributes:
        title: The title of the table and the plot.
        locale: The language of headings, and the marks in numbers.
        percent: Show estimates as percentages.
        wide: Give each value of these keys a column of estimates, with their standard errors.
        digits: Decimals of the estimates that a table shows.
        codes: Show the codes beside their labels.
        x_label: The name of a plot's horizontal axis.
        y_label: The name of its vertical axis.
        x_limits: The ends of its horizontal axis; -inf or inf reaches the data.
        y_limits: The ends of its vertical axis.
        x_scale: The scale of its horizontal axis.
        y_scale: The scale of its vertical axis.
        sort: Put a plot's categories in order of their estimates, the largest first.
        bars: Draw the estimates of categories as bars.
        plot_size: The size of the plot, in centimetres.
    """

    title: str | float
    locale: Literal["en", "pt-BR"]
    percent: bool
    wide: str | float | Sequence[str | float]
    digits: int
    codes: bool
    x_label: str | float
    y_label: str | float
    x_limits: tuple[float, float]
    y_limits: tuple[float, float]
    x_scale: Literal["linear", "log", "percent"]
    y_scale: Literal["linear", "log", "percent"]
    sort: bool
    bars: bool
    plot_size: tuple[float, float]
