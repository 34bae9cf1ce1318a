"""Every command. `cargo xtask generate` writes this file from the library's settings."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Unpack

from ._options import Reading
from ._results import Model, Result
from ._running import Design, run
from ._tables import Path, Source, Table

__all__ = [
    "Survey",
    "bandwidth",
    "boot",
    "cef",
    "columns",
    "convert",
    "cv",
    "density",
    "em_fit",
    "em_simulate",
    "em_study",
    "forest",
    "glm",
    "histogram",
    "jackknife",
    "link",
    "lm",
    "permute",
    "plot",
    "predict",
    "read",
    "smooth",
    "split",
    "survey_allocate",
    "survey_draw",
    "survey_size",
    "tree",
]


def read(
    data: Source,
    *,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    pnadc: bool = False,
    **reading: Unpack[Reading],
) -> Table:
    """Open files, such as IBGE's zips with their `docs`, for many calls. Nothing is read yet.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
        pnadc: Use IBGE's own design for these PNAD Contínua files.
    """
    settings: dict[str, Any] = {
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        "pnadc": pnadc,
        **reading,
    }
    return Table(data, settings)


class Survey(Design):
    """A table with its survey design. It is built once, and answers any number of questions."""

    def __init__(
        self,
        data: Source,
        *,
        pnadc: bool = False,
        selected: bool = False,
        weights: str | None = None,
        strata: str | Sequence[str] | None = None,
        cluster: str | Sequence[str] | None = None,
        fpc: str | Sequence[str] | None = None,
        pps: bool = False,
        lonely: Literal["fail", "adjust", "average", "certainty"] | None = None,
        margin: str | Sequence[str] | Mapping[str, Any] | None = None,
        known_total: str | Sequence[str] | Mapping[str, Any] | None = None,
        calibration: Literal["raking", "linear"] = "raking",
        bounds: tuple[float, float] | None = None,
        equal_within: str | Sequence[str] | None = None,
        calibrate_within: str | Sequence[str] | None = None,
        responded: str | None = None,
        response_classes: str | Sequence[str] | None = None,
        replicates: str | float | None = None,
        replicate_type: Literal["bootstrap", "brr", "fay", "jk1", "sdr"] | None = None,
        fay: float | None = None,
        scale: float | Sequence[float] | None = None,
        make_replicates: Literal["bootstrap", "jackknife"] | None = None,
        reps: int = 500,
        center: Literal["estimate", "mean"] = "estimate",
        df: float | None = None,
        plausible: str | Sequence[str] | Mapping[str, Any] | None = None,
        imputations: str | None = None,
        derive: str | Sequence[str] | Mapping[str, str] | None = None,
        where: str | Sequence[str] | None = None,
        join: Source | Sequence[Source] | None = None,
        on: str | Sequence[str] | Mapping[str, Any] | None = None,
        levels: str | Sequence[str] | Mapping[str, Any] | None = None,
        seed: int | None = None,
        **reading: Unpack[Reading],
    ) -> None:
        """Read the design's columns, check it and calibrate it.

        It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

        Args:
            pnadc: Use IBGE's own design for these PNAD Contínua files.
            selected: Use the selected resident's weight and replicates, on the people who have them.
            weights: Sampling weights; by default they follow from `fpc`, or are equal.
            strata: Strata; several columns are crossed.
            cluster: Cluster ids at each stage, from the primary sampling units (PSUs) down.
            fpc: Population counts at each stage, for sampling without replacement.
            pps: The PSUs have unequal probabilities, which the first `fpc` column holds.
            lonely: What to do with a stratum that has one PSU; by default, fail.
            margin: Known population counts by COL, in a column or a table of level and count; several
                rake.
            known_total: The known total of a number in the population, which the weights must give.
            calibration: How several margins and totals are met.
            bounds: Least and greatest factor that calibration may apply to a weight.
            equal_within: Give one weight to the rows that share these columns, such as a household's.
            calibrate_within: Calibrate each combination of these columns, such as a period, to its own
                totals.
            responded: Column that is 1 for respondents, who take over the weight of the others.
            response_classes: Classes within which respondents stand for non-respondents.
            replicates: Columns of replicate weights, by a regular expression for their whole names.
            replicate_type: How those replicates were made.
            fay: Fay's coefficient.
            scale: What their sum of squares is multiplied by; by default, that of their type. A list
                gives each its own.
            make_replicates: Make replicates from the design, each calibrated again.
            reps: Number of bootstrap replicates to make.
            center: What the replicates' estimates are compared with.
            df: Degrees of freedom of the replicates; by default, their number less one.
            plausible: A variable whose plausible values are the columns that REGEX matches.
            imputations: Column that numbers the imputed copies of the rows.
            derive: Add a column, such as 'adult = age >= 18'.
            where: Analyse only the rows that meet this SQL condition.
            join: Add this table's columns to each row, by key.
            on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
            levels: The order of a column's categories; the first is the reference.
            seed: Seed of the random draws; without it, one is drawn and reported.
        """
        settings: dict[str, Any] = {
            "pnadc": pnadc,
            "selected": selected,
            "weights": weights,
            "strata": strata,
            "cluster": cluster,
            "fpc": fpc,
            "pps": pps,
            "lonely": lonely,
            "margin": margin,
            "known_total": known_total,
            "calibration": calibration,
            "bounds": bounds,
            "equal_within": equal_within,
            "calibrate_within": calibrate_within,
            "responded": responded,
            "response_classes": response_classes,
            "replicates": replicates,
            "replicate_type": replicate_type,
            "fay": fay,
            "scale": scale,
            "make_replicates": make_replicates,
            "reps": reps,
            "center": center,
            "df": df,
            "plausible": plausible,
            "imputations": imputations,
            "derive": derive,
            "where": where,
            "join": join,
            "on": on,
            "levels": levels,
            "seed": seed,
            **reading,
        }
        super().__init__(data, settings)

    def total(
        self,
        y: str | Sequence[str] | None = None,
        *,
        deff: bool = False,
        between: str | Sequence[str] | Mapping[str, Any] | None = None,
        contrast: Literal["diff", "ratio"] = "diff",
        interval: Literal["adjusted", "t", "normal"] | None = None,
        r_compatible: bool = False,
        by: str | Sequence[str] | None = None,
        totals: bool = False,
        level: float = 0.95,
        derive: str | Sequence[str] | Mapping[str, str] | None = None,
        where: str | Sequence[str] | None = None,
        join: Source | Sequence[Source] | None = None,
        on: str | Sequence[str] | Mapping[str, Any] | None = None,
        levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    ) -> Result:
        """Totals, or the population of each level of a category.

        Args:
            y: Variables; without any, the population is counted.
            deff: Add the design effect: the variance over that of a simple random sample.
            between: Compare two levels of a column: L1 less L2, with a p-value. An L1 of * is each
                other level.
            contrast: How `between` compares them.
            interval: Kind of interval: adjusted for leverage and skewness, as by default, or the
                textbook's.
            r_compatible: Give the intervals of R's survey, which are often too short.
            by: One result for each combination of these columns.
            totals: Add the rows over all values of each of those columns, under the key `Total`.
            level: Level of the confidence intervals.
            derive: Add a column, such as 'adult = age >= 18'.
            where: Analyse only the rows that meet this SQL condition.
            join: Add this table's columns to each row, by key.
            on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
            levels: The order of a column's categories; the first is the reference.
        """
        settings: dict[str, Any] = {
            "y": y,
            "deff": deff,
            "between": between,
            "contrast": contrast,
            "interval": interval,
            "r_compatible": r_compatible,
            "by": by,
            "totals": totals,
            "level": level,
            "derive": derive,
            "where": where,
            "join": join,
            "on": on,
            "levels": levels,
        }
        return self._ask("survey total", settings)

    def mean(
        self,
        y: str | Sequence[str],
        *,
        deff: bool = False,
        between: str | Sequence[str] | Mapping[str, Any] | None = None,
        contrast: Literal["diff", "ratio"] = "diff",
        interval: Literal["adjusted", "t", "normal"] | None = None,
        r_compatible: bool = False,
        by: str | Sequence[str] | None = None,
        totals: bool = False,
        level: float = 0.95,
        derive: str | Sequence[str] | Mapping[str, str] | None = None,
        where: str | Sequence[str] | None = None,
        join: Source | Sequence[Source] | None = None,
        on: str | Sequence[str] | Mapping[str, Any] | None = None,
        levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    ) -> Result:
        """Means, or the share of each level of a category.

        Args:
            y: Variables.
            deff: Add the design effect: the variance over that of a simple random sample.
            between: Compare two levels of a column: L1 less L2, with a p-value. An L1 of * is each
                other level.
            contrast: How `between` compares them.
            interval: Kind of interval: adjusted for leverage and skewness, as by default, or the
                textbook's.
            r_compatible: Give the intervals of R's survey, which are often too short.
            by: One result for each combination of these columns.
            totals: Add the rows over all values of each of those columns, under the key `Total`.
            level: Level of the confidence intervals.
            derive: Add a column, such as 'adult = age >= 18'.
            where: Analyse only the rows that meet this SQL condition.
            join: Add this table's columns to each row, by key.
            on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
            levels: The order of a column's categories; the first is the reference.
        """
        settings: dict[str, Any] = {
            "y": y,
            "deff": deff,
            "between": between,
            "contrast": contrast,
            "interval": interval,
            "r_compatible": r_compatible,
            "by": by,
            "totals": totals,
            "level": level,
            "derive": derive,
            "where": where,
            "join": join,
            "on": on,
            "levels": levels,
        }
        return self._ask("survey mean", settings)

    def ratio(
        self,
        y: str | Sequence[str],
        x: str,
        *,
        deff: bool = False,
        between: str | Sequence[str] | Mapping[str, Any] | None = None,
        contrast: Literal["diff", "ratio"] = "diff",
        interval: Literal["adjusted", "t", "normal"] | None = None,
        r_compatible: bool = False,
        by: str | Sequence[str] | None = None,
        totals: bool = False,
        level: float = 0.95,
        derive: str | Sequence[str] | Mapping[str, str] | None = None,
        where: str | Sequence[str] | None = None,
        join: Source | Sequence[Source] | None = None,
        on: str | Sequence[str] | Mapping[str, Any] | None = None,
        levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    ) -> Result:
        """The ratio of two totals.

        Args:
            y: Numerators.
            x: Denominator.
            deff: Add the design effect: the variance over that of a simple random sample.
            between: Compare two levels of a column: L1 less L2, with a p-value. An L1 of * is each
                other level.
            contrast: How `between` compares them.
            interval: Kind of interval: adjusted for leverage and skewness, as by default, or the
                textbook's.
            r_compatible: Give the intervals of R's survey, which are often too short.
            by: One result for each combination of these columns.
            totals: Add the rows over all values of each of those columns, under the key `Total`.
            level: Level of the confidence intervals.
            derive: Add a column, such as 'adult = age >= 18'.
            where: Analyse only the rows that meet this SQL condition.
            join: Add this table's columns to each row, by key.
            on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
            levels: The order of a column's categories; the first is the reference.
        """
        settings: dict[str, Any] = {
            "y": y,
            "x": x,
            "deff": deff,
            "between": between,
            "contrast": contrast,
            "interval": interval,
            "r_compatible": r_compatible,
            "by": by,
            "totals": totals,
            "level": level,
            "derive": derive,
            "where": where,
            "join": join,
            "on": on,
            "levels": levels,
        }
        return self._ask("survey ratio", settings)

    def quantile(
        self,
        y: str | Sequence[str],
        *,
        probs: float | Sequence[float] = 0.5,
        between: str | Sequence[str] | Mapping[str, Any] | None = None,
        contrast: Literal["diff", "ratio"] = "diff",
        interval: Literal["adjusted", "t", "normal"] | None = None,
        r_compatible: bool = False,
        by: str | Sequence[str] | None = None,
        totals: bool = False,
        level: float = 0.95,
        derive: str | Sequence[str] | Mapping[str, str] | None = None,
        where: str | Sequence[str] | None = None,
        join: Source | Sequence[Source] | None = None,
        on: str | Sequence[str] | Mapping[str, Any] | None = None,
        levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    ) -> Result:
        """Medians and other quantiles.

        Args:
            y: Variables.
            probs: Probabilities.
            between: Compare two levels of a column: L1 less L2, with a p-value. An L1 of * is each
                other level.
            contrast: How `between` compares them.
            interval: Kind of interval: adjusted for leverage and skewness, as by default, or the
                textbook's.
            r_compatible: Give the intervals of R's survey, which are often too short.
            by: One result for each combination of these columns.
            totals: Add the rows over all values of each of those columns, under the key `Total`.
            level: Level of the confidence intervals.
            derive: Add a column, such as 'adult = age >= 18'.
            where: Analyse only the rows that meet this SQL condition.
            join: Add this table's columns to each row, by key.
            on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
            levels: The order of a column's categories; the first is the reference.
        """
        settings: dict[str, Any] = {
            "y": y,
            "probs": probs,
            "between": between,
            "contrast": contrast,
            "interval": interval,
            "r_compatible": r_compatible,
            "by": by,
            "totals": totals,
            "level": level,
            "derive": derive,
            "where": where,
            "join": join,
            "on": on,
            "levels": levels,
        }
        return self._ask("survey quantile", settings)

    def gini(
        self,
        y: str | Sequence[str],
        *,
        between: str | Sequence[str] | Mapping[str, Any] | None = None,
        contrast: Literal["diff", "ratio"] = "diff",
        interval: Literal["adjusted", "t", "normal"] | None = None,
        r_compatible: bool = False,
        by: str | Sequence[str] | None = None,
        totals: bool = False,
        level: float = 0.95,
        derive: str | Sequence[str] | Mapping[str, str] | None = None,
        where: str | Sequence[str] | None = None,
        join: Source | Sequence[Source] | None = None,
        on: str | Sequence[str] | Mapping[str, Any] | None = None,
        levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    ) -> Result:
        """The Gini index of inequality.

        Args:
            y: Variables.
            between: Compare two levels of a column: L1 less L2, with a p-value. An L1 of * is each
                other level.
            contrast: How `between` compares them.
            interval: Kind of interval: adjusted for leverage and skewness, as by default, or the
                textbook's.
            r_compatible: Give the intervals of R's survey, which are often too short.
            by: One result for each combination of these columns.
            totals: Add the rows over all values of each of those columns, under the key `Total`.
            level: Level of the confidence intervals.
            derive: Add a column, such as 'adult = age >= 18'.
            where: Analyse only the rows that meet this SQL condition.
            join: Add this table's columns to each row, by key.
            on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
            levels: The order of a column's categories; the first is the reference.
        """
        settings: dict[str, Any] = {
            "y": y,
            "between": between,
            "contrast": contrast,
            "interval": interval,
            "r_compatible": r_compatible,
            "by": by,
            "totals": totals,
            "level": level,
            "derive": derive,
            "where": where,
            "join": join,
            "on": on,
            "levels": levels,
        }
        return self._ask("survey gini", settings)

    def inequality(
        self,
        y: str | Sequence[str],
        *,
        index: str | float | Sequence[str | float] = ("gini", "theil", "s80s20", "palma"),
        between: str | Sequence[str] | Mapping[str, Any] | None = None,
        contrast: Literal["diff", "ratio"] = "diff",
        interval: Literal["adjusted", "t", "normal"] | None = None,
        r_compatible: bool = False,
        by: str | Sequence[str] | None = None,
        totals: bool = False,
        level: float = 0.95,
        derive: str | Sequence[str] | Mapping[str, str] | None = None,
        where: str | Sequence[str] | None = None,
        join: Source | Sequence[Source] | None = None,
        on: str | Sequence[str] | Mapping[str, Any] | None = None,
        levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    ) -> Result:
        """Indices of inequality: Gini, Theil, the mean log deviation, Atkinson, S80/S20 and Palma.

        Args:
            y: Incomes.
            index: gini, theil, mld, atkinson:E with the aversion E, s80s20 or palma.
            between: Compare two levels of a column: L1 less L2, with a p-value. An L1 of * is each
                other level.
            contrast: How `between` compares them.
            interval: Kind of interval: adjusted for leverage and skewness, as by default, or the
                textbook's.
            r_compatible: Give the intervals of R's survey, which are often too short.
            by: One result for each combination of these columns.
            totals: Add the rows over all values of each of those columns, under the key `Total`.
            level: Level of the confidence intervals.
            derive: Add a column, such as 'adult = age >= 18'.
            where: Analyse only the rows that meet this SQL condition.
            join: Add this table's columns to each row, by key.
            on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
            levels: The order of a column's categories; the first is the reference.
        """
        settings: dict[str, Any] = {
            "y": y,
            "index": index,
            "between": between,
            "contrast": contrast,
            "interval": interval,
            "r_compatible": r_compatible,
            "by": by,
            "totals": totals,
            "level": level,
            "derive": derive,
            "where": where,
            "join": join,
            "on": on,
            "levels": levels,
        }
        return self._ask("survey inequality", settings)

    def lorenz(
        self,
        y: str | Sequence[str],
        *,
        probs: float | Sequence[float] = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
        between: str | Sequence[str] | Mapping[str, Any] | None = None,
        contrast: Literal["diff", "ratio"] = "diff",
        interval: Literal["adjusted", "t", "normal"] | None = None,
        r_compatible: bool = False,
        by: str | Sequence[str] | None = None,
        totals: bool = False,
        level: float = 0.95,
        derive: str | Sequence[str] | Mapping[str, str] | None = None,
        where: str | Sequence[str] | None = None,
        join: Source | Sequence[Source] | None = None,
        on: str | Sequence[str] | Mapping[str, Any] | None = None,
        levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    ) -> Result:
        """The Lorenz curve: the share of the total that the poorest part of the population holds.

        Args:
            y: Incomes.
            probs: Shares of the population, from the bottom.
            between: Compare two levels of a column: L1 less L2, with a p-value. An L1 of * is each
                other level.
            contrast: How `between` compares them.
            interval: Kind of interval: adjusted for leverage and skewness, as by default, or the
                textbook's.
            r_compatible: Give the intervals of R's survey, which are often too short.
            by: One result for each combination of these columns.
            totals: Add the rows over all values of each of those columns, under the key `Total`.
            level: Level of the confidence intervals.
            derive: Add a column, such as 'adult = age >= 18'.
            where: Analyse only the rows that meet this SQL condition.
            join: Add this table's columns to each row, by key.
            on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
            levels: The order of a column's categories; the first is the reference.
        """
        settings: dict[str, Any] = {
            "y": y,
            "probs": probs,
            "between": between,
            "contrast": contrast,
            "interval": interval,
            "r_compatible": r_compatible,
            "by": by,
            "totals": totals,
            "level": level,
            "derive": derive,
            "where": where,
            "join": join,
            "on": on,
            "levels": levels,
        }
        return self._ask("survey lorenz", settings)

    def poverty(
        self,
        y: str | Sequence[str],
        *,
        line: str | float | None = None,
        relative: float | None = None,
        alpha: float = 0.0,
        deff: bool = False,
        between: str | Sequence[str] | Mapping[str, Any] | None = None,
        contrast: Literal["diff", "ratio"] = "diff",
        interval: Literal["adjusted", "t", "normal"] | None = None,
        r_compatible: bool = False,
        by: str | Sequence[str] | None = None,
        totals: bool = False,
        level: float = 0.95,
        derive: str | Sequence[str] | Mapping[str, str] | None = None,
        where: str | Sequence[str] | None = None,
        join: Source | Sequence[Source] | None = None,
        on: str | Sequence[str] | Mapping[str, Any] | None = None,
        levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    ) -> Result:
        """The share below a poverty line, the poverty gap or its severity.

        Args:
            y: Incomes.
            line: Poverty line, or a column of each row's own; those strictly below it are poor.
            relative: The line as a share of the whole population's median, such as 0.6. Its error
                counts.
            alpha: 0 for the share of the poor, 1 for the gap, 2 for its severity.
            deff: Add the design effect: the variance over that of a simple random sample.
            between: Compare two levels of a column: L1 less L2, with a p-value. An L1 of * is each
                other level.
            contrast: How `between` compares them.
            interval: Kind of interval: adjusted for leverage and skewness, as by default, or the
                textbook's.
            r_compatible: Give the intervals of R's survey, which are often too short.
            by: One result for each combination of these columns.
            totals: Add the rows over all values of each of those columns, under the key `Total`.
            level: Level of the confidence intervals.
            derive: Add a column, such as 'adult = age >= 18'.
            where: Analyse only the rows that meet this SQL condition.
            join: Add this table's columns to each row, by key.
            on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
            levels: The order of a column's categories; the first is the reference.
        """
        settings: dict[str, Any] = {
            "y": y,
            "line": line,
            "relative": relative,
            "alpha": alpha,
            "deff": deff,
            "between": between,
            "contrast": contrast,
            "interval": interval,
            "r_compatible": r_compatible,
            "by": by,
            "totals": totals,
            "level": level,
            "derive": derive,
            "where": where,
            "join": join,
            "on": on,
            "levels": levels,
        }
        return self._ask("survey poverty", settings)

    def table(
        self,
        rows: str,
        cols: str,
        *,
        shares: Literal["joint", "row", "column"] = "joint",
        deff: bool = False,
        between: str | Sequence[str] | Mapping[str, Any] | None = None,
        contrast: Literal["diff", "ratio"] = "diff",
        interval: Literal["adjusted", "t", "normal"] | None = None,
        r_compatible: bool = False,
        by: str | Sequence[str] | None = None,
        totals: bool = False,
        level: float = 0.95,
        derive: str | Sequence[str] | Mapping[str, str] | None = None,
        where: str | Sequence[str] | None = None,
        join: Source | Sequence[Source] | None = None,
        on: str | Sequence[str] | Mapping[str, Any] | None = None,
        levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    ) -> Result:
        """Shares of a two-way table, with the Rao-Scott test of independence.

        Args:
            rows: Column that gives the table's rows.
            cols: Column that gives its columns.
            shares: What adds up to one: the whole table, each row or each column.
            deff: Add the design effect: the variance over that of a simple random sample.
            between: Compare two levels of a column: L1 less L2, with a p-value. An L1 of * is each
                other level.
            contrast: How `between` compares them.
            interval: Kind of interval: adjusted for leverage and skewness, as by default, or the
                textbook's.
            r_compatible: Give the intervals of R's survey, which are often too short.
            by: One result for each combination of these columns.
            totals: Add the rows over all values of each of those columns, under the key `Total`.
            level: Level of the confidence intervals.
            derive: Add a column, such as 'adult = age >= 18'.
            where: Analyse only the rows that meet this SQL condition.
            join: Add this table's columns to each row, by key.
            on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
            levels: The order of a column's categories; the first is the reference.
        """
        settings: dict[str, Any] = {
            "rows": rows,
            "cols": cols,
            "shares": shares,
            "deff": deff,
            "between": between,
            "contrast": contrast,
            "interval": interval,
            "r_compatible": r_compatible,
            "by": by,
            "totals": totals,
            "level": level,
            "derive": derive,
            "where": where,
            "join": join,
            "on": on,
            "levels": levels,
        }
        return self._ask("survey table", settings)

    def estimate(
        self,
        stat: str | Sequence[str] | Mapping[str, str],
        *,
        between: str | Sequence[str] | Mapping[str, Any] | None = None,
        contrast: Literal["diff", "ratio"] = "diff",
        interval: Literal["adjusted", "t", "normal"] | None = None,
        r_compatible: bool = False,
        by: str | Sequence[str] | None = None,
        totals: bool = False,
        level: float = 0.95,
        derive: str | Sequence[str] | Mapping[str, str] | None = None,
        where: str | Sequence[str] | None = None,
        join: Source | Sequence[Source] | None = None,
        on: str | Sequence[str] | Mapping[str, Any] | None = None,
        levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    ) -> Result:
        """Any function of totals, means, variances, correlations, quantiles and Gini indices.

        Args:
            stat: Arithmetic over total, mean, var, sd, cov, cor, median, quantile(y, p) and gini, each
                with an optional `filter (where …)`.
            between: Compare two levels of a column: L1 less L2, with a p-value. An L1 of * is each
                other level.
            contrast: How `between` compares them.
            interval: Kind of interval: adjusted for leverage and skewness, as by default, or the
                textbook's.
            r_compatible: Give the intervals of R's survey, which are often too short.
            by: One result for each combination of these columns.
            totals: Add the rows over all values of each of those columns, under the key `Total`.
            level: Level of the confidence intervals.
            derive: Add a column, such as 'adult = age >= 18'.
            where: Analyse only the rows that meet this SQL condition.
            join: Add this table's columns to each row, by key.
            on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
            levels: The order of a column's categories; the first is the reference.
        """
        settings: dict[str, Any] = {
            "stat": stat,
            "between": between,
            "contrast": contrast,
            "interval": interval,
            "r_compatible": r_compatible,
            "by": by,
            "totals": totals,
            "level": level,
            "derive": derive,
            "where": where,
            "join": join,
            "on": on,
            "levels": levels,
        }
        return self._ask("survey estimate", settings)

    def transitions(
        self,
        y: str | None = None,
        *,
        person: str | Sequence[str] | None = None,
        periods: str | Sequence[str] | Mapping[str, Any] | None = None,
        attrition_classes: str | Sequence[str] | None = None,
        shares: Literal["joint", "row", "column"] = "row",
        between: str | Sequence[str] | Mapping[str, Any] | None = None,
        contrast: Literal["diff", "ratio"] = "diff",
        interval: Literal["adjusted", "t", "normal"] | None = None,
        r_compatible: bool = False,
        by: str | Sequence[str] | None = None,
        totals: bool = False,
        level: float = 0.95,
        derive: str | Sequence[str] | Mapping[str, str] | None = None,
        where: str | Sequence[str] | None = None,
        join: Source | Sequence[Source] | None = None,
        on: str | Sequence[str] | Mapping[str, Any] | None = None,
        levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    ) -> Result:
        """Flows between states from one period to another, in a table with a row per person and period.

        Args:
            y: Column of states; in PNAD Contínua, by default employed, unemployed or inactive.
            person: Columns that identify a person in both periods; PNAD Contínua is linked without
                them.
            periods: The column of periods, and the two to go from and to.
            attrition_classes: Classes within which those found again stand for those lost; PNAD
                Contínua has its own.
            shares: What adds up to one: each row (`from`), each column (`to`) or the whole table.
            between: Compare two levels of a column: L1 less L2, with a p-value. An L1 of * is each
                other level.
            contrast: How `between` compares them.
            interval: Kind of interval: adjusted for leverage and skewness, as by default, or the
                textbook's.
            r_compatible: Give the intervals of R's survey, which are often too short.
            by: One result for each combination of these columns.
            totals: Add the rows over all values of each of those columns, under the key `Total`.
            level: Level of the confidence intervals.
            derive: Add a column, such as 'adult = age >= 18'.
            where: Analyse only the rows that meet this SQL condition.
            join: Add this table's columns to each row, by key.
            on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
            levels: The order of a column's categories; the first is the reference.
        """
        settings: dict[str, Any] = {
            "y": y,
            "person": person,
            "periods": periods,
            "attrition_classes": attrition_classes,
            "shares": shares,
            "between": between,
            "contrast": contrast,
            "interval": interval,
            "r_compatible": r_compatible,
            "by": by,
            "totals": totals,
            "level": level,
            "derive": derive,
            "where": where,
            "join": join,
            "on": on,
            "levels": levels,
        }
        return self._ask("survey transitions", settings)

    def glm(
        self,
        formula: str,
        *,
        family: Literal["gaussian", "binomial", "poisson"] = "gaussian",
        test: str | float | Sequence[str | float] | None = None,
        predicted: str | float | Sequence[str | float] | None = None,
        effects: str | Sequence[str] | None = None,
        save: Path | None = None,
        between: str | Sequence[str] | Mapping[str, Any] | None = None,
        contrast: Literal["diff", "ratio"] = "diff",
        interval: Literal["adjusted", "t", "normal"] | None = None,
        r_compatible: bool = False,
        by: str | Sequence[str] | None = None,
        totals: bool = False,
        level: float = 0.95,
        derive: str | Sequence[str] | Mapping[str, str] | None = None,
        where: str | Sequence[str] | None = None,
        join: Source | Sequence[Source] | None = None,
        on: str | Sequence[str] | Mapping[str, Any] | None = None,
        levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    ) -> Result:
        """Linear, logistic or Poisson regression, with joint tests.

        Args:
            formula: The model, in R's notation.
            family: Law of the response.
            test: Test that all coefficients of a term are zero; several terms are tested together.
            predicted: In place of the coefficients, the mean prediction if every row had each level of
                a column, or each of these values.
            effects: In place of the coefficients, the average marginal effects of these columns.
            save: Save the model for `predict`.
            between: Compare two levels of a column: L1 less L2, with a p-value. An L1 of * is each
                other level.
            contrast: How `between` compares them.
            interval: Kind of interval: adjusted for leverage and skewness, as by default, or the
                textbook's.
            r_compatible: Give the intervals of R's survey, which are often too short.
            by: One result for each combination of these columns.
            totals: Add the rows over all values of each of those columns, under the key `Total`.
            level: Level of the confidence intervals.
            derive: Add a column, such as 'adult = age >= 18'.
            where: Analyse only the rows that meet this SQL condition.
            join: Add this table's columns to each row, by key.
            on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
            levels: The order of a column's categories; the first is the reference.
        """
        settings: dict[str, Any] = {
            "formula": formula,
            "family": family,
            "test": test,
            "predicted": predicted,
            "effects": effects,
            "save": save,
            "between": between,
            "contrast": contrast,
            "interval": interval,
            "r_compatible": r_compatible,
            "by": by,
            "totals": totals,
            "level": level,
            "derive": derive,
            "where": where,
            "join": join,
            "on": on,
            "levels": levels,
        }
        return self._ask("survey glm", settings)

    def weights(
        self,
        *,
        derive: str | Sequence[str] | Mapping[str, str] | None = None,
        where: str | Sequence[str] | None = None,
        join: Source | Sequence[Source] | None = None,
        on: str | Sequence[str] | Mapping[str, Any] | None = None,
        levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    ) -> Result:
        """The data with its calibrated `weight`, and its replicates if any.

        Args:
            derive: Add a column, such as 'adult = age >= 18'.
            where: Analyse only the rows that meet this SQL condition.
            join: Add this table's columns to each row, by key.
            on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
            levels: The order of a column's categories; the first is the reference.
        """
        settings: dict[str, Any] = {
            "derive": derive,
            "where": where,
            "join": join,
            "on": on,
            "levels": levels,
        }
        return self._ask("survey weights", settings)

    def smooth(
        self,
        x: str,
        y: str,
        *,
        degree: Literal[0, 1, 2] | None = None,
        bandwidth: str | float | Sequence[str | float] = "cv",
        candidates: str | float | None = None,
        kernel: str | float | Sequence[str | float] = "gaussian",
        points: int | None = None,
        at: float | Sequence[float] | None = None,
        error_curve: bool = False,
        interval: Literal["adjusted", "t", "normal"] | None = None,
        r_compatible: bool = False,
        by: str | Sequence[str] | None = None,
        totals: bool = False,
        level: float = 0.95,
        derive: str | Sequence[str] | Mapping[str, str] | None = None,
        where: str | Sequence[str] | None = None,
        join: Source | Sequence[Source] | None = None,
        on: str | Sequence[str] | Mapping[str, Any] | None = None,
        levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    ) -> Result:
        """Fit a smooth curve of one column on another, with standard errors.

        Args:
            x: The predictor.
            y: The response.
            degree: 0 for a local mean (Nadaraya–Watson), 1 for a line, as by default, or 2 for a
                parabola.
            bandwidth: The kernel's standard deviation, cv (leave-one-out), or a rule such as nrd0;
                several are compared.
            candidates: Let cross-validation choose among these bandwidths only.
            kernel: gaussian, epanechnikov, rectangular, triangular, biweight or cosine; several are
                compared.
            points: Exactly this many evenly spaced points; by default 512, or more if the bandwidth is
                narrow.
            at: Estimate at these values only.
            error_curve: Report the leave-one-out error of each bandwidth tried, in place of the fit.
            interval: Kind of interval: adjusted for skewness, as by default, or the textbook's.
            r_compatible: Follow R's ksmooth: its scale of bandwidths, its cut-off, and degree 0 by
                default.
            by: One result for each combination of these columns.
            totals: Add the rows over all values of each of those columns, under the key `Total`.
            level: Level of the confidence intervals.
            derive: Add a column, such as 'adult = age >= 18'.
            where: Analyse only the rows that meet this SQL condition.
            join: Add this table's columns to each row, by key.
            on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
            levels: The order of a column's categories; the first is the reference.
        """
        settings: dict[str, Any] = {
            "x": x,
            "y": y,
            "degree": degree,
            "bandwidth": bandwidth,
            "candidates": candidates,
            "kernel": kernel,
            "points": points,
            "at": at,
            "error_curve": error_curve,
            "interval": interval,
            "r_compatible": r_compatible,
            "by": by,
            "totals": totals,
            "level": level,
            "derive": derive,
            "where": where,
            "join": join,
            "on": on,
            "levels": levels,
        }
        return self._ask("smooth", settings)

    def cef(
        self,
        x: str | Sequence[str],
        y: str,
        *,
        width: float | None = None,
        bins: int | None = None,
        weights: str | None = None,
        interval: Literal["adjusted", "t", "normal"] = "adjusted",
        draw: Literal["means", "points", "join", "line"] | Sequence[Literal["means", "points", "join", "line"]] | None = None,
        by: str | Sequence[str] | None = None,
        totals: bool = False,
        level: float = 0.95,
        derive: str | Sequence[str] | Mapping[str, str] | None = None,
        where: str | Sequence[str] | None = None,
        join: Source | Sequence[Source] | None = None,
        on: str | Sequence[str] | Mapping[str, Any] | None = None,
        levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    ) -> Result:
        """Average a column in bins or categories of others: its conditional expectation.

        Args:
            x: A numeric column to cut into bins, or columns whose combinations are the cells.
            y: The column to average.
            width: Bins of this width, with edges on its multiples.
            bins: This many bins of equal counts; by default up to 20, or one for each of a few whole
                numbers.
            weights: Column of weights.
            interval: Kind of interval: adjusted for leverage and skewness, or the textbook's.
            draw: What the plot shows beside the means; by default all three for bins, but no points
                past 10,000 rows.
            by: One result for each combination of these columns.
            totals: Add the rows over all values of each of those columns, under the key `Total`.
            level: Level of the confidence intervals.
            derive: Add a column, such as 'adult = age >= 18'.
            where: Analyse only the rows that meet this SQL condition.
            join: Add this table's columns to each row, by key.
            on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
            levels: The order of a column's categories; the first is the reference.
        """
        settings: dict[str, Any] = {
            "x": x,
            "y": y,
            "width": width,
            "bins": bins,
            "weights": weights,
            "interval": interval,
            "draw": draw,
            "by": by,
            "totals": totals,
            "level": level,
            "derive": derive,
            "where": where,
            "join": join,
            "on": on,
            "levels": levels,
        }
        return self._ask("cef", settings)


def survey_size(
    *,
    margin_of_error: float | None = None,
    cv: float | None = None,
    n: int | None = None,
    proportion: float | None = None,
    sd: float | None = None,
    mean: float | None = None,
    population: int | None = None,
    deff: float = 1.0,
    response_rate: float = 1.0,
    level: float = 0.95,
) -> Result:
    """The sample size for a margin of error, or the margin that a size buys.

    Args:
        margin_of_error: Half the width of the interval, in the estimate's units: 0.03 for 3 points.
        cv: The standard error over the estimate: 0.05 for 5%.
        n: The units to contact, to see what precision they buy.
        proportion: The proportion expected; 0.5 if nothing is known.
        sd: The standard deviation of the variable whose mean is wanted.
        mean: The mean expected, for a CV.
        population: The number of units in the population; by default it is infinite.
        deff: The design effect.
        response_rate: The share of those contacted who will answer.
        level: Level of the confidence intervals.
    """
    settings: dict[str, Any] = {
        "margin_of_error": margin_of_error,
        "cv": cv,
        "n": n,
        "proportion": proportion,
        "sd": sd,
        "mean": mean,
        "population": population,
        "deff": deff,
        "response_rate": response_rate,
        "level": level,
    }
    return run("survey size", None, settings)


def survey_allocate(
    data: Source,
    strata: str | Sequence[str],
    *,
    n: int | None = None,
    budget: float | None = None,
    method: Literal["proportional", "equal", "neyman", "optimal"] = "proportional",
    y: str | None = None,
    sd: str | None = None,
    cost: str | None = None,
    min: int = 2,
    max: int | None = None,
    counts: str | None = None,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Share a sample among strata.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        strata: The columns whose combinations are the strata.
        n: The size of the whole sample.
        budget: The money to spend, in place of `n`.
        method: What a stratum's part is proportional to: its population, nothing, population ×
            standard deviation, or that over the root of the cost.
        y: The column whose standard deviation in each stratum guides `neyman` or `optimal`
            allocation.
        sd: A column that holds each stratum's standard deviation.
        cost: A column that holds the cost of a unit in each stratum, for `optimal` allocation.
        min: The least that a stratum gets, if it has as many.
        max: The most that a stratum gets.
        counts: How many units each row stands for.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "strata": strata,
        "n": n,
        "budget": budget,
        "method": method,
        "y": y,
        "sd": sd,
        "cost": cost,
        "min": min,
        "max": max,
        "counts": counts,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("survey allocate", data, settings)


def survey_draw(
    data: Source,
    n: int,
    *,
    method: Literal["srs", "srswr", "systematic", "pps", "pareto"] | None = None,
    size: str | None = None,
    prn: str | None = None,
    cluster: str | None = None,
    take: int | None = None,
    rotation_groups: int | None = None,
    strata: str | Sequence[str] | None = None,
    allocation: Literal["proportional", "equal", "neyman", "optimal"] = "proportional",
    y: str | None = None,
    sd: str | None = None,
    cost: str | None = None,
    min: int = 2,
    seed: int | None = None,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Draw a sample from a frame, with its probabilities and weights.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        n: The units to draw: rows, or PSUs with `cluster`.
        method: How units are selected: at random without or with replacement, at equal steps, or
            with probability proportional to size. By default pareto with `prn`, pps with `size` or
            `take`, and else srs.
        size: Each row's size. A PSU has the value that its rows share, or else their sum; by
            default, its number of rows.
        prn: Permanent random numbers from 0 to 1, which make successive samples overlap.
        cluster: Draw these clusters of rows.
        take: Rows to take at random from each PSU; by default, all.
        rotation_groups: Deal the units into rotation groups; 5 or 15 give PNAD Contínua's five
            visits.
        strata: The columns whose combinations are the strata.
        allocation: How the sample is shared among the strata.
        y: The column whose standard deviation in each stratum guides `neyman` or `optimal`
            allocation.
        sd: A column that holds each stratum's standard deviation.
        cost: A column that holds the cost of a unit in each stratum, for `optimal` allocation.
        min: The least that a stratum gets, if it has as many.
        seed: Seed of the random draws; without it, one is drawn and reported.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "n": n,
        "method": method,
        "size": size,
        "prn": prn,
        "cluster": cluster,
        "take": take,
        "rotation_groups": rotation_groups,
        "strata": strata,
        "allocation": allocation,
        "y": y,
        "sd": sd,
        "cost": cost,
        "min": min,
        "seed": seed,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("survey draw", data, settings)


def boot(
    data: Source,
    y: str | Sequence[str] | None = None,
    *,
    stat: str | Callable[..., float] | Sequence[str | Callable[..., float]] | Mapping[str, str] = "mean",
    weights: str | None = None,
    formula: str | None = None,
    scheme: Literal["pairs", "residual", "wild"] = "pairs",
    reps: int = 9999,
    interval: str | float | Sequence[str | float] | None = None,
    between: str | Sequence[str] | Mapping[str, Any] | None = None,
    contrast: Literal["diff", "ratio"] = "diff",
    studentised: bool = False,
    save_replicates: Path | None = None,
    strata: str | None = None,
    cluster: str | None = None,
    two_stage: bool = False,
    block: Literal["moving", "circular", "stationary"] | None = None,
    block_length: int | None = None,
    by: str | Sequence[str] | None = None,
    totals: bool = False,
    level: float = 0.95,
    seed: int | None = None,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Bootstrap a statistic or a regression: standard error, bias and intervals.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        y: The column, or two for cor, spearman and ratio.
        stat: Any of mean, median, var, sd, geomean, quantile:P, trimmed:P, cor, spearman and ratio,
            or 'NAME = EXPR' as in survey estimate.
        weights: Weights of the rows in the statistic; the rows are still drawn with equal chances.
        formula: Bootstrap the least-squares coefficients of this model instead.
        scheme: What a regression resamples.
        reps: Number of resamples.
        interval: Any of t, bca, percentile, basic and normal; by default t for mean, var, sd, cor,
            ratio, functions of sums and formulas, and else bca.
        between: Compare two levels of a column: L1 less L2, or over it.
        contrast: How `between` compares them.
        studentised: Give the t interval, and plot and save the studentised replicates behind it.
        save_replicates: Save the statistic of every resample.
        strata: Resample within the levels of this column.
        cluster: Draw the levels of this column whole.
        two_stage: Also resample the rows within each drawn cluster.
        block: Draw runs of rows from a time series, which must be in order.
        block_length: Length, or mean length, of the blocks; by default it is chosen from the data.
        by: One result for each combination of these columns.
        totals: Add the rows over all values of each of those columns, under the key `Total`.
        level: Level of the confidence intervals.
        seed: Seed of the random draws; without it, one is drawn and reported.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "y": y,
        "stat": stat,
        "weights": weights,
        "formula": formula,
        "scheme": scheme,
        "reps": reps,
        "interval": interval,
        "between": between,
        "contrast": contrast,
        "studentised": studentised,
        "save_replicates": save_replicates,
        "strata": strata,
        "cluster": cluster,
        "two_stage": two_stage,
        "block": block,
        "block_length": block_length,
        "by": by,
        "totals": totals,
        "level": level,
        "seed": seed,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("boot", data, settings, "y")


def jackknife(
    data: Source,
    y: str | Sequence[str] | None = None,
    *,
    stat: str | Callable[..., float] | Sequence[str | Callable[..., float]] | Mapping[str, str] = "mean",
    weights: str | None = None,
    formula: str | None = None,
    cluster: str | None = None,
    interval: Literal["adjusted", "t", "normal"] = "adjusted",
    save_influence: Path | None = None,
    by: str | Sequence[str] | None = None,
    totals: bool = False,
    level: float = 0.95,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Jackknife a statistic: standard error, bias and influence values.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        y: The column, or two for cor, spearman and ratio.
        stat: Any of mean, var, sd, geomean, trimmed:P, cor, spearman and ratio, or 'NAME = EXPR' as
            in survey estimate.
        weights: Weights of the rows in the statistic.
        formula: Jackknife the least-squares coefficients of this model instead.
        cluster: Leave out the levels of this column whole.
        interval: Kind of interval: adjusted for leverage and skewness, or the textbook's.
        save_influence: Save the influence of each row or cluster, and the statistic without it.
        by: One result for each combination of these columns.
        totals: Add the rows over all values of each of those columns, under the key `Total`.
        level: Level of the confidence intervals.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "y": y,
        "stat": stat,
        "weights": weights,
        "formula": formula,
        "cluster": cluster,
        "interval": interval,
        "save_influence": save_influence,
        "by": by,
        "totals": totals,
        "level": level,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("jackknife", data, settings, "y")


def permute(
    data: Source,
    y: str | Sequence[str] | None = None,
    *,
    stat: str | Callable[..., float] | Sequence[str | Callable[..., float]] | Mapping[str, str] | None = None,
    between: str | Sequence[str] | Mapping[str, Any] | None = None,
    paired: bool = False,
    alternative: Literal["two-sided", "greater", "less"] = "two-sided",
    plain: bool = False,
    weights: str | None = None,
    reps: int = 9999,
    save_replicates: Path | None = None,
    strata: str | None = None,
    cluster: str | None = None,
    by: str | Sequence[str] | None = None,
    totals: bool = False,
    seed: int | None = None,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Test by permutation: two groups, pairs, or the association of two columns.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        y: The column; or two, whose association is tested unless they are `paired`.
        stat: As in boot; by default mean, or cor for two columns.
        between: Compare two levels of a column: L1 less L2.
        paired: Turn the signs of paired differences: one column, or the first of two less the
            second.
        alternative: The side on which to look.
        plain: Compare differences of means as they are, without dividing each by its standard
            error.
        weights: Weights of the rows in the statistic.
        reps: Most arrangements to try.
        save_replicates: Save the statistic of every arrangement.
        strata: Rearrange only within the levels of this column.
        cluster: Move the levels of this column whole.
        by: One result for each combination of these columns.
        totals: Add the rows over all values of each of those columns, under the key `Total`.
        seed: Seed of the random draws; without it, one is drawn and reported.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "y": y,
        "stat": stat,
        "between": between,
        "paired": paired,
        "alternative": alternative,
        "plain": plain,
        "weights": weights,
        "reps": reps,
        "save_replicates": save_replicates,
        "strata": strata,
        "cluster": cluster,
        "by": by,
        "totals": totals,
        "seed": seed,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("permute", data, settings, "y")


def histogram(
    data: Source,
    x: str | None = None,
    *,
    bins: str | float = "sturges",
    width: float | None = None,
    weights: str | None = None,
    density: bool = False,
    by: str | Sequence[str] | None = None,
    totals: bool = False,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Count the values of a column in bins.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        x: The numeric column.
        bins: sturges, scott, fd (Freedman–Diaconis), or a number of equal bins.
        width: Bins of this width, with edges on its multiples.
        weights: Column of weights, which the counts then sum.
        density: Plot densities, whose areas add up to one, in place of counts. Groups always get
            them.
        by: One result for each combination of these columns.
        totals: Add the rows over all values of each of those columns, under the key `Total`.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "x": x,
        "bins": bins,
        "width": width,
        "weights": weights,
        "density": density,
        "by": by,
        "totals": totals,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("histogram", data, settings, "x")


def bandwidth(
    data: Source,
    x: str | None = None,
    *,
    rule: str | float | Sequence[str | float] = ("nrd0", "nrd", "sj", "sj-dpi", "ucv", "bcv"),
    weights: str | None = None,
    r_compatible: bool = False,
    by: str | Sequence[str] | None = None,
    totals: bool = False,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Compare the bandwidths that rules give for a density.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        x: The numeric column.
        rule: The rules to apply.
        weights: Column of weights.
        r_compatible: Give R's numbers, which come from 1,000 bins and a search that stops early.
        by: One result for each combination of these columns.
        totals: Add the rows over all values of each of those columns, under the key `Total`.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "x": x,
        "rule": rule,
        "weights": weights,
        "r_compatible": r_compatible,
        "by": by,
        "totals": totals,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("bandwidth", data, settings, "x")


def density(
    data: Source,
    x: str | None = None,
    *,
    bandwidth: str | float | Sequence[str | float] = "auto",
    kernel: str | float | Sequence[str | float] = "gaussian",
    points: int | None = None,
    at: float | Sequence[float] | None = None,
    weights: str | None = None,
    bounds: tuple[float, float] | None = None,
    r_compatible: bool = False,
    by: str | Sequence[str] | None = None,
    totals: bool = False,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Estimate the density of a column with a kernel.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        x: The numeric column.
        bandwidth: The kernel's standard deviation, or auto, nrd0, nrd, sj, sj-dpi, ucv or bcv;
            several are compared.
        kernel: gaussian, epanechnikov, rectangular, triangular, biweight or cosine; several are
            compared.
        points: Exactly this many evenly spaced points; by default 512, or more if the bandwidth is
            narrow.
        at: Estimate at these values only.
        weights: Column of weights.
        bounds: Limits that the variable cannot pass, such as 0,inf.
        r_compatible: Use R's version of the bandwidth rule.
        by: One result for each combination of these columns.
        totals: Add the rows over all values of each of those columns, under the key `Total`.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "x": x,
        "bandwidth": bandwidth,
        "kernel": kernel,
        "points": points,
        "at": at,
        "weights": weights,
        "bounds": bounds,
        "r_compatible": r_compatible,
        "by": by,
        "totals": totals,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("density", data, settings, "x")


def smooth(
    data: Source,
    x: str | None = None,
    y: str | None = None,
    *,
    degree: Literal[0, 1, 2] | None = None,
    bandwidth: str | float | Sequence[str | float] = "cv",
    candidates: str | float | None = None,
    kernel: str | float | Sequence[str | float] = "gaussian",
    points: int | None = None,
    at: float | Sequence[float] | None = None,
    error_curve: bool = False,
    interval: Literal["adjusted", "t", "normal"] | None = None,
    r_compatible: bool = False,
    by: str | Sequence[str] | None = None,
    totals: bool = False,
    level: float = 0.95,
    pnadc: bool = False,
    selected: bool = False,
    weights: str | None = None,
    strata: str | Sequence[str] | None = None,
    cluster: str | Sequence[str] | None = None,
    fpc: str | Sequence[str] | None = None,
    pps: bool = False,
    lonely: Literal["fail", "adjust", "average", "certainty"] | None = None,
    margin: str | Sequence[str] | Mapping[str, Any] | None = None,
    known_total: str | Sequence[str] | Mapping[str, Any] | None = None,
    calibration: Literal["raking", "linear"] = "raking",
    bounds: tuple[float, float] | None = None,
    equal_within: str | Sequence[str] | None = None,
    calibrate_within: str | Sequence[str] | None = None,
    responded: str | None = None,
    response_classes: str | Sequence[str] | None = None,
    replicates: str | float | None = None,
    replicate_type: Literal["bootstrap", "brr", "fay", "jk1", "sdr"] | None = None,
    fay: float | None = None,
    scale: float | Sequence[float] | None = None,
    make_replicates: Literal["bootstrap", "jackknife"] | None = None,
    reps: int = 500,
    center: Literal["estimate", "mean"] = "estimate",
    df: float | None = None,
    plausible: str | Sequence[str] | Mapping[str, Any] | None = None,
    imputations: str | None = None,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Fit a smooth curve of one column on another, with standard errors.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        x: The predictor.
        y: The response.
        degree: 0 for a local mean (Nadaraya–Watson), 1 for a line, as by default, or 2 for a
            parabola.
        bandwidth: The kernel's standard deviation, cv (leave-one-out), or a rule such as nrd0;
            several are compared.
        candidates: Let cross-validation choose among these bandwidths only.
        kernel: gaussian, epanechnikov, rectangular, triangular, biweight or cosine; several are
            compared.
        points: Exactly this many evenly spaced points; by default 512, or more if the bandwidth is
            narrow.
        at: Estimate at these values only.
        error_curve: Report the leave-one-out error of each bandwidth tried, in place of the fit.
        interval: Kind of interval: adjusted for skewness, as by default, or the textbook's.
        r_compatible: Follow R's ksmooth: its scale of bandwidths, its cut-off, and degree 0 by
            default.
        by: One result for each combination of these columns.
        totals: Add the rows over all values of each of those columns, under the key `Total`.
        level: Level of the confidence intervals.
        pnadc: Use IBGE's own design for these PNAD Contínua files.
        selected: Use the selected resident's weight and replicates, on the people who have them.
        weights: Sampling weights; by default they follow from `fpc`, or are equal.
        strata: Strata; several columns are crossed.
        cluster: Cluster ids at each stage, from the primary sampling units (PSUs) down.
        fpc: Population counts at each stage, for sampling without replacement.
        pps: The PSUs have unequal probabilities, which the first `fpc` column holds.
        lonely: What to do with a stratum that has one PSU; by default, fail.
        margin: Known population counts by COL, in a column or a table of level and count; several
            rake.
        known_total: The known total of a number in the population, which the weights must give.
        calibration: How several margins and totals are met.
        bounds: Least and greatest factor that calibration may apply to a weight.
        equal_within: Give one weight to the rows that share these columns, such as a household's.
        calibrate_within: Calibrate each combination of these columns, such as a period, to its own
            totals.
        responded: Column that is 1 for respondents, who take over the weight of the others.
        response_classes: Classes within which respondents stand for non-respondents.
        replicates: Columns of replicate weights, by a regular expression for their whole names.
        replicate_type: How those replicates were made.
        fay: Fay's coefficient.
        scale: What their sum of squares is multiplied by; by default, that of their type. A list
            gives each its own.
        make_replicates: Make replicates from the design, each calibrated again.
        reps: Number of bootstrap replicates to make.
        center: What the replicates' estimates are compared with.
        df: Degrees of freedom of the replicates; by default, their number less one.
        plausible: A variable whose plausible values are the columns that REGEX matches.
        imputations: Column that numbers the imputed copies of the rows.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "x": x,
        "y": y,
        "degree": degree,
        "bandwidth": bandwidth,
        "candidates": candidates,
        "kernel": kernel,
        "points": points,
        "at": at,
        "error_curve": error_curve,
        "interval": interval,
        "r_compatible": r_compatible,
        "by": by,
        "totals": totals,
        "level": level,
        "pnadc": pnadc,
        "selected": selected,
        "weights": weights,
        "strata": strata,
        "cluster": cluster,
        "fpc": fpc,
        "pps": pps,
        "lonely": lonely,
        "margin": margin,
        "known_total": known_total,
        "calibration": calibration,
        "bounds": bounds,
        "equal_within": equal_within,
        "calibrate_within": calibrate_within,
        "responded": responded,
        "response_classes": response_classes,
        "replicates": replicates,
        "replicate_type": replicate_type,
        "fay": fay,
        "scale": scale,
        "make_replicates": make_replicates,
        "reps": reps,
        "center": center,
        "df": df,
        "plausible": plausible,
        "imputations": imputations,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("smooth", data, settings, "x")


def cef(
    data: Source,
    x: str | Sequence[str] | None = None,
    y: str | None = None,
    *,
    width: float | None = None,
    bins: int | None = None,
    weights: str | None = None,
    interval: Literal["adjusted", "t", "normal"] = "adjusted",
    draw: Literal["means", "points", "join", "line"] | Sequence[Literal["means", "points", "join", "line"]] | None = None,
    by: str | Sequence[str] | None = None,
    totals: bool = False,
    level: float = 0.95,
    pnadc: bool = False,
    selected: bool = False,
    strata: str | Sequence[str] | None = None,
    cluster: str | Sequence[str] | None = None,
    fpc: str | Sequence[str] | None = None,
    pps: bool = False,
    lonely: Literal["fail", "adjust", "average", "certainty"] | None = None,
    margin: str | Sequence[str] | Mapping[str, Any] | None = None,
    known_total: str | Sequence[str] | Mapping[str, Any] | None = None,
    calibration: Literal["raking", "linear"] = "raking",
    bounds: tuple[float, float] | None = None,
    equal_within: str | Sequence[str] | None = None,
    calibrate_within: str | Sequence[str] | None = None,
    responded: str | None = None,
    response_classes: str | Sequence[str] | None = None,
    replicates: str | float | None = None,
    replicate_type: Literal["bootstrap", "brr", "fay", "jk1", "sdr"] | None = None,
    fay: float | None = None,
    scale: float | Sequence[float] | None = None,
    make_replicates: Literal["bootstrap", "jackknife"] | None = None,
    reps: int = 500,
    center: Literal["estimate", "mean"] = "estimate",
    df: float | None = None,
    plausible: str | Sequence[str] | Mapping[str, Any] | None = None,
    imputations: str | None = None,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Average a column in bins or categories of others: its conditional expectation.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        x: A numeric column to cut into bins, or columns whose combinations are the cells.
        y: The column to average.
        width: Bins of this width, with edges on its multiples.
        bins: This many bins of equal counts; by default up to 20, or one for each of a few whole
            numbers.
        weights: Column of weights.
        interval: Kind of interval: adjusted for leverage and skewness, or the textbook's.
        draw: What the plot shows beside the means; by default all three for bins, but no points
            past 10,000 rows.
        by: One result for each combination of these columns.
        totals: Add the rows over all values of each of those columns, under the key `Total`.
        level: Level of the confidence intervals.
        pnadc: Use IBGE's own design for these PNAD Contínua files.
        selected: Use the selected resident's weight and replicates, on the people who have them.
        strata: Strata; several columns are crossed.
        cluster: Cluster ids at each stage, from the primary sampling units (PSUs) down.
        fpc: Population counts at each stage, for sampling without replacement.
        pps: The PSUs have unequal probabilities, which the first `fpc` column holds.
        lonely: What to do with a stratum that has one PSU; by default, fail.
        margin: Known population counts by COL, in a column or a table of level and count; several
            rake.
        known_total: The known total of a number in the population, which the weights must give.
        calibration: How several margins and totals are met.
        bounds: Least and greatest factor that calibration may apply to a weight.
        equal_within: Give one weight to the rows that share these columns, such as a household's.
        calibrate_within: Calibrate each combination of these columns, such as a period, to its own
            totals.
        responded: Column that is 1 for respondents, who take over the weight of the others.
        response_classes: Classes within which respondents stand for non-respondents.
        replicates: Columns of replicate weights, by a regular expression for their whole names.
        replicate_type: How those replicates were made.
        fay: Fay's coefficient.
        scale: What their sum of squares is multiplied by; by default, that of their type. A list
            gives each its own.
        make_replicates: Make replicates from the design, each calibrated again.
        reps: Number of bootstrap replicates to make.
        center: What the replicates' estimates are compared with.
        df: Degrees of freedom of the replicates; by default, their number less one.
        plausible: A variable whose plausible values are the columns that REGEX matches.
        imputations: Column that numbers the imputed copies of the rows.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "x": x,
        "y": y,
        "width": width,
        "bins": bins,
        "weights": weights,
        "interval": interval,
        "draw": draw,
        "by": by,
        "totals": totals,
        "level": level,
        "pnadc": pnadc,
        "selected": selected,
        "strata": strata,
        "cluster": cluster,
        "fpc": fpc,
        "pps": pps,
        "lonely": lonely,
        "margin": margin,
        "known_total": known_total,
        "calibration": calibration,
        "bounds": bounds,
        "equal_within": equal_within,
        "calibrate_within": calibrate_within,
        "responded": responded,
        "response_classes": response_classes,
        "replicates": replicates,
        "replicate_type": replicate_type,
        "fay": fay,
        "scale": scale,
        "make_replicates": make_replicates,
        "reps": reps,
        "center": center,
        "df": df,
        "plausible": plausible,
        "imputations": imputations,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("cef", data, settings, "x")


def lm(
    data: Source,
    formula: str | Sequence[str],
    *,
    weights: str | None = None,
    se: Literal["hc0", "hc1", "hc2", "hc3", "classical"] | None = None,
    interval: Literal["adjusted", "t", "normal"] | None = None,
    cluster: str | Sequence[str] | None = None,
    ridge: str | float | None = None,
    test: str | float | Sequence[str | float] | None = None,
    predicted: str | float | Sequence[str | float] | None = None,
    effects: str | Sequence[str] | None = None,
    save: Path | None = None,
    by: str | Sequence[str] | None = None,
    totals: bool = False,
    level: float = 0.95,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Linear or ridge regression, with robust standard errors.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        formula: The model, in R's notation. Several are numbered in `model`, and shown side by
            side.
        weights: Column of weights. Rows of weight zero do not count.
        se: Standard errors, which then get the textbook's intervals. By default they are hc1
            (Stata's `robust`), but classical for a glm without weights or clusters.
        interval: Kind of interval: adjusted for leverage and skewness, as by default, or the
            textbook's.
        cluster: Column within whose groups errors may be correlated, or several whose groups cross.
        ridge: Ridge penalty on the standardised predictors, or `cv` for the best by leave-one-out.
            Its coefficients have no standard errors.
        test: Test that all coefficients of a term are zero; several terms are tested together.
        predicted: In place of the coefficients, the mean prediction if every row had each level of
            a column, or each of these values.
        effects: In place of the coefficients, the average marginal effects of these columns.
        save: Save the model for `predict`.
        by: One result for each combination of these columns.
        totals: Add the rows over all values of each of those columns, under the key `Total`.
        level: Level of the confidence intervals.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "formula": formula,
        "weights": weights,
        "se": se,
        "interval": interval,
        "cluster": cluster,
        "ridge": ridge,
        "test": test,
        "predicted": predicted,
        "effects": effects,
        "save": save,
        "by": by,
        "totals": totals,
        "level": level,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("lm", data, settings)


def glm(
    data: Source,
    formula: str | Sequence[str],
    family: Literal["gaussian", "binomial", "poisson"],
    *,
    weights: str | None = None,
    se: Literal["hc0", "hc1", "hc2", "hc3", "classical"] | None = None,
    interval: Literal["adjusted", "t", "normal"] | None = None,
    cluster: str | Sequence[str] | None = None,
    test: str | float | Sequence[str | float] | None = None,
    predicted: str | float | Sequence[str | float] | None = None,
    effects: str | Sequence[str] | None = None,
    save: Path | None = None,
    by: str | Sequence[str] | None = None,
    totals: bool = False,
    level: float = 0.95,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Logistic or Poisson regression.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        formula: The model, in R's notation. Several are numbered in `model`, and shown side by
            side.
        family: Law of the response: least squares; logistic, for 0 or 1, two categories or shares;
            or log-linear, for counts.
        weights: Column of weights. Rows of weight zero do not count.
        se: Standard errors, which then get the textbook's intervals. By default they are hc1
            (Stata's `robust`), but classical for a glm without weights or clusters.
        interval: Kind of interval: adjusted for leverage and skewness, as by default, or the
            textbook's.
        cluster: Column within whose groups errors may be correlated, or several whose groups cross.
        test: Test that all coefficients of a term are zero; several terms are tested together.
        predicted: In place of the coefficients, the mean prediction if every row had each level of
            a column, or each of these values.
        effects: In place of the coefficients, the average marginal effects of these columns.
        save: Save the model for `predict`.
        by: One result for each combination of these columns.
        totals: Add the rows over all values of each of those columns, under the key `Total`.
        level: Level of the confidence intervals.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "formula": formula,
        "family": family,
        "weights": weights,
        "se": se,
        "interval": interval,
        "cluster": cluster,
        "test": test,
        "predicted": predicted,
        "effects": effects,
        "save": save,
        "by": by,
        "totals": totals,
        "level": level,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("glm", data, settings)


def split(
    data: Source,
    *,
    test: float = 0.2,
    strata: str | None = None,
    cluster: str | None = None,
    seed: int | None = None,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Divide the rows at random into a training set and a test set.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        test: Share of the rows, or of the clusters, in the test set.
        strata: Divide each group of this column in that proportion.
        cluster: Keep the rows of each group of this column together.
        seed: Seed of the random draws; without it, one is drawn and reported.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "test": test,
        "strata": strata,
        "cluster": cluster,
        "seed": seed,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("split", data, settings)


def cv(
    data: Source,
    formula: str,
    model: Literal["lm", "glm", "ridge", "tree", "forest"] | Sequence[Literal["lm", "glm", "ridge", "tree", "forest"]],
    *,
    family: Literal["gaussian", "binomial", "poisson"] | None = None,
    folds: str | float = 10,
    fold_column: str | None = None,
    holdout: float | None = None,
    repeats: int = 1,
    tune: str | Sequence[str] | Mapping[str, Any] | None = None,
    measure: Literal["mse", "mae", "error", "auc", "log-loss", "brier"] | Sequence[Literal["mse", "mae", "error", "auc", "log-loss", "brier"]] | None = None,
    interval: Literal["adjusted", "t", "normal"] = "adjusted",
    strata: str | None = None,
    cluster: str | None = None,
    weights: str | None = None,
    class_weights: str | Sequence[str] | Mapping[str, Any] | None = None,
    min_split: int | None = None,
    min_leaf: int | None = None,
    max_depth: int | None = None,
    min_gain: float | None = None,
    prune: str | float | None = None,
    trees: int = 500,
    mtry: str | float | None = None,
    features: Literal["simple", "stratified"] = "simple",
    score: Literal["gain", "chi-squared"] = "gain",
    threshold: float | None = None,
    by: str | Sequence[str] | None = None,
    totals: bool = False,
    level: float = 0.95,
    seed: int | None = None,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Measure a model's error on held-out rows, compare models, or tune their settings.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        formula: The response and the predictors, in R's notation.
        model: The models, which get the same rows and folds. Unless `lambda` is tuned, ridge tries
            a range of penalties.
        family: The family of glm; by default binomial, if the response has two values.
        folds: Number of random folds, or `loo` to leave out one row or cluster at a time.
        fold_column: Take each row's fold from this column.
        holdout: Test on this share of the rows or clusters.
        repeats: Deal the random folds, or draw the holdout, so many times.
        tune: Compare values of lambda, mtry, trees, leaves, min_gain, min_split, min_leaf or
            max_depth, in every combination.
        measure: What to measure; by default error for classes, and mse for numbers. The first
            chooses the best.
        interval: Kind of interval of the error: adjusted, or the textbook's.
        strata: Draw folds and bags within the groups of this column.
        cluster: Keep the rows of each group of this column together in folds and bags.
        weights: Sampling weights, for the fit and for its error.
        class_weights: What the classes count for in the fit, but not in its error: all the same in
            total, or so many times as much.
        min_split: Fewest rows in a node that is split; by default 10 in a tree, and in a forest 2
            for classes and 6 for numbers.
        min_leaf: Fewest rows in a leaf; by default 5 in a tree and 1 in a forest.
        max_depth: Most splits from the root to a leaf; by default there is no limit.
        min_gain: Share of the root's deviance that a single tree's split must gain; by default
            0.01, or less where pruning or tuning needs a larger tree.
        prune: Cut a single tree back: by ten-fold cross-validation, or to so many leaves.
        trees: Number of trees.
        mtry: Predictors that each split chooses from; `all` is bagging. By default √p for classes,
            and p/3 for numbers.
        features: How they are drawn: at random, or from strong and weak predictors.
        score: With stratified features, what makes a predictor strong.
        threshold: With stratified features, the share of the total score that a strong one exceeds;
            by default 1/p.
        by: One result for each combination of these columns.
        totals: Add the rows over all values of each of those columns, under the key `Total`.
        level: Level of the confidence intervals.
        seed: Seed of the random draws; without it, one is drawn and reported.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "formula": formula,
        "model": model,
        "family": family,
        "folds": folds,
        "fold_column": fold_column,
        "holdout": holdout,
        "repeats": repeats,
        "tune": tune,
        "measure": measure,
        "interval": interval,
        "strata": strata,
        "cluster": cluster,
        "weights": weights,
        "class_weights": class_weights,
        "min_split": min_split,
        "min_leaf": min_leaf,
        "max_depth": max_depth,
        "min_gain": min_gain,
        "prune": prune,
        "trees": trees,
        "mtry": mtry,
        "features": features,
        "score": score,
        "threshold": threshold,
        "by": by,
        "totals": totals,
        "level": level,
        "seed": seed,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("cv", data, settings)


def tree(
    data: Source,
    formula: str,
    *,
    save: Path | None = None,
    strata: str | None = None,
    cluster: str | None = None,
    weights: str | None = None,
    class_weights: str | Sequence[str] | Mapping[str, Any] | None = None,
    min_split: int | None = None,
    min_leaf: int | None = None,
    max_depth: int | None = None,
    min_gain: float | None = None,
    prune: str | float | None = None,
    by: str | Sequence[str] | None = None,
    totals: bool = False,
    seed: int | None = None,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Grow a classification or regression tree.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        formula: `response ~ predictors`. A response of text, conditions or `factor(…)` is classes.
        save: Save the model for `predict`.
        strata: Draw folds and bags within the groups of this column.
        cluster: Keep the rows of each group of this column together in folds and bags.
        weights: Sampling weights, for the fit and for its error.
        class_weights: What the classes count for in the fit, but not in its error: all the same in
            total, or so many times as much.
        min_split: Fewest rows in a node that is split; by default 10 in a tree, and in a forest 2
            for classes and 6 for numbers.
        min_leaf: Fewest rows in a leaf; by default 5 in a tree and 1 in a forest.
        max_depth: Most splits from the root to a leaf; by default there is no limit.
        min_gain: Share of the root's deviance that a single tree's split must gain; by default
            0.01, or less where pruning or tuning needs a larger tree.
        prune: Cut a single tree back: by ten-fold cross-validation, or to so many leaves.
        by: One result for each combination of these columns.
        totals: Add the rows over all values of each of those columns, under the key `Total`.
        seed: Seed of the random draws; without it, one is drawn and reported.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "formula": formula,
        "save": save,
        "strata": strata,
        "cluster": cluster,
        "weights": weights,
        "class_weights": class_weights,
        "min_split": min_split,
        "min_leaf": min_leaf,
        "max_depth": max_depth,
        "min_gain": min_gain,
        "prune": prune,
        "by": by,
        "totals": totals,
        "seed": seed,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("tree", data, settings)


def forest(
    data: Source,
    formula: str,
    *,
    importance: Literal["impurity", "permutation"] | Sequence[Literal["impurity", "permutation"]] = "impurity",
    measure: Literal["mse", "mae", "error", "auc", "log-loss", "brier"] | Sequence[Literal["mse", "mae", "error", "auc", "log-loss", "brier"]] | None = None,
    save: Path | None = None,
    predictions: Path | None = None,
    interval: Literal["adjusted", "t", "normal"] = "adjusted",
    strata: str | None = None,
    cluster: str | None = None,
    weights: str | None = None,
    class_weights: str | Sequence[str] | Mapping[str, Any] | None = None,
    min_split: int | None = None,
    min_leaf: int | None = None,
    max_depth: int | None = None,
    trees: int = 500,
    mtry: str | float | None = None,
    features: Literal["simple", "stratified"] = "simple",
    score: Literal["gain", "chi-squared"] = "gain",
    threshold: float | None = None,
    by: str | Sequence[str] | None = None,
    totals: bool = False,
    level: float = 0.95,
    seed: int | None = None,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Grow a random forest, with its out-of-bag error and the importance of its predictors.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        formula: `response ~ predictors`. A response of text, conditions or `factor(…)` is classes.
        importance: How to measure importance: the fall in impurity, the rise in error when
            shuffled, or both, each then in a column of its name.
        measure: More to measure out of bag. One of probabilities adds ROC and calibration curves to
            the plot.
        save: Save the model for `predict`.
        predictions: Save each row's out-of-bag prediction, beside its `row` from 1 and what was
            `observed`.
        interval: Kind of interval of the error: adjusted, or the textbook's.
        strata: Draw folds and bags within the groups of this column.
        cluster: Keep the rows of each group of this column together in folds and bags.
        weights: Sampling weights, for the fit and for its error.
        class_weights: What the classes count for in the fit, but not in its error: all the same in
            total, or so many times as much.
        min_split: Fewest rows in a node that is split; by default 10 in a tree, and in a forest 2
            for classes and 6 for numbers.
        min_leaf: Fewest rows in a leaf; by default 5 in a tree and 1 in a forest.
        max_depth: Most splits from the root to a leaf; by default there is no limit.
        trees: Number of trees.
        mtry: Predictors that each split chooses from; `all` is bagging. By default √p for classes,
            and p/3 for numbers.
        features: How they are drawn: at random, or from strong and weak predictors.
        score: With stratified features, what makes a predictor strong.
        threshold: With stratified features, the share of the total score that a strong one exceeds;
            by default 1/p.
        by: One result for each combination of these columns.
        totals: Add the rows over all values of each of those columns, under the key `Total`.
        level: Level of the confidence intervals.
        seed: Seed of the random draws; without it, one is drawn and reported.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "formula": formula,
        "importance": importance,
        "measure": measure,
        "save": save,
        "predictions": predictions,
        "interval": interval,
        "strata": strata,
        "cluster": cluster,
        "weights": weights,
        "class_weights": class_weights,
        "min_split": min_split,
        "min_leaf": min_leaf,
        "max_depth": max_depth,
        "trees": trees,
        "mtry": mtry,
        "features": features,
        "score": score,
        "threshold": threshold,
        "by": by,
        "totals": totals,
        "level": level,
        "seed": seed,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("forest", data, settings)


def predict(
    model: Model | Result | Path,
    data: Source,
    *,
    keep: str | Sequence[str] | None = None,
    range: bool = False,
    partial: str | float | Sequence[str | float] | None = None,
    weights: str | None = None,
    cluster: str | None = None,
    level: float = 0.95,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Apply a model of lm, glm, tree or forest to a table.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        model: The model, or the file that it was saved to.
        keep: Columns to put before the predictions, such as an identifier.
        range: Add `range_low` and `range_high`, between which a new observation is likely to fall.
        partial: In place of the rows, the mean prediction if every row had each value of a column,
            or each of these. Repeat it for every combination.
        weights: Weights of the rows in the scores, or in the means of `partial`.
        cluster: The clusters of the rows, for the standard errors of the scores.
        level: Level of the confidence intervals.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "model": model,
        "keep": keep,
        "range": range,
        "partial": partial,
        "weights": weights,
        "cluster": cluster,
        "level": level,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("predict", data, settings)


def em_fit(
    data: Source,
    model: Literal["poisson-exponential", "bernoulli-beta", "poisson-mixture", "gaussian-mixture"],
    y: str | Sequence[str],
    *,
    group: str | None = None,
    components: str | float | None = None,
    counts: str | None = None,
    posterior: Path | None = None,
    trace: Path | None = None,
    start: float | Sequence[float] | None = None,
    starts: int | None = None,
    plain: bool = False,
    tolerance: float = 1e-8,
    max_iterations: int = 10000,
    by: str | Sequence[str] | None = None,
    totals: bool = False,
    level: float = 0.95,
    seed: int | None = None,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Fit a latent model or a mixture.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        model: Counts or yes-or-no answers around each unit's own rate, or a mixture of several
            laws.
        y: The observations; a Gaussian mixture may have several columns.
        group: The unit of each observation, in a latent model.
        components: A mixture's number of components, or a range from which BIC picks.
        counts: How many observations each row of a mixture stands for.
        posterior: Save each unit's posterior, or each row's probability of each component.
        trace: Save the log-likelihood at each step.
        start: Where to start: θ, by default 1; or in place of a search, each component's means in
            turn.
        starts: Starts for each number of components; by default 18, and up to 180 while they
            disagree.
        plain: Take plain EM steps, without SQUAREM's jumps.
        tolerance: Relative distance from the limit at which to stop.
        max_iterations: The most EM steps.
        by: One result for each combination of these columns.
        totals: Add the rows over all values of each of those columns, under the key `Total`.
        level: Level of the confidence intervals.
        seed: Seed of the random draws; without it, one is drawn and reported.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "model": model,
        "y": y,
        "group": group,
        "components": components,
        "counts": counts,
        "posterior": posterior,
        "trace": trace,
        "start": start,
        "starts": starts,
        "plain": plain,
        "tolerance": tolerance,
        "max_iterations": max_iterations,
        "by": by,
        "totals": totals,
        "level": level,
        "seed": seed,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("em fit", data, settings)


def em_simulate(
    model: Literal["poisson-exponential", "bernoulli-beta"],
    theta: float,
    n: int,
    *,
    m: int = 5,
    seed: int | None = None,
) -> Result:
    """Draw one data set from a latent model.

    Args:
        model: Y ~ Poisson(b) with b exponential of rate θ, or Y ~ Bernoulli(b) with b ~ Beta(θ, 1).
        theta: The true θ.
        n: The number of units.
        m: Observations of each unit.
        seed: Seed of the random draws; without it, one is drawn and reported.
    """
    settings: dict[str, Any] = {
        "model": model,
        "theta": theta,
        "n": n,
        "m": m,
        "seed": seed,
    }
    return run("em simulate", None, settings)


def em_study(
    model: Literal["poisson-exponential", "bernoulli-beta"],
    *,
    theta: float | Sequence[float] = (1.0, 5.0, 10.0, 20.0),
    n: int | Sequence[int] = (20, 50, 100),
    m: int = 5,
    reps: int = 1000,
    predictions: bool = False,
    replicate: int | None = None,
    save_replicates: Path | None = None,
    em: Literal["plain", "squarem"] | None = None,
    start: float | None = None,
    level: float = 0.95,
    seed: int | None = None,
) -> Result:
    """Measure the bias, MSE and coverage of the estimate of θ.

    Args:
        model: Y ~ Poisson(b) with b exponential of rate θ, or Y ~ Bernoulli(b) with b ~ Beta(θ, 1).
        theta: The true values of θ.
        n: The numbers of units.
        m: Observations of each unit.
        reps: Replicates of each scenario.
        predictions: Also measure the bias and MSE of the predicted b.
        replicate: Run only this replicate, from 1, and show its estimates; give the study's `seed`.
        save_replicates: Save the estimate of every replicate.
        em: Run EM itself, by plain steps or with SQUAREM's jumps, and report its `iterations`.
        start: The θ at which that starts; by default 1.
        level: Level of the confidence intervals.
        seed: Seed of the random draws; without it, one is drawn and reported.
    """
    settings: dict[str, Any] = {
        "model": model,
        "theta": theta,
        "n": n,
        "m": m,
        "reps": reps,
        "predictions": predictions,
        "replicate": replicate,
        "save_replicates": save_replicates,
        "em": em,
        "start": start,
        "level": level,
        "seed": seed,
    }
    return run("em study", None, settings)


def columns(
    data: Source,
    *,
    match: str | float | None = None,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """List the columns of a table, with their types, labels and a few values.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        match: Only the columns with this text in their name or label, in any letter case.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "match": match,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("columns", data, settings)


def convert(
    data: Source,
    *,
    columns: str | Sequence[str] | None = None,
    out: Path | None = None,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Rewrite a table in another format, or with fewer columns or rows.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        columns: The columns to keep, in this order; by default, all.
        out: The file to write, a piece at a time; without one, the rows are those of the result.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "columns": columns,
        "out": out,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("convert", data, settings)


def link(
    data: Source,
    *,
    columns: str | Sequence[str] | None = None,
    out: Path | None = None,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Follow PNAD Contínua's households and people from visit to visit.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        columns: The columns to keep beside the new ones; by default, all.
        out: The file to write, a piece at a time; without one, the rows are those of the result.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "columns": columns,
        "out": out,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("link", data, settings)


def plot(
    data: Source,
    x: str | None = None,
    y: str | Sequence[str] | None = None,
    *,
    kind: Literal["scatter", "box", "points", "bar"] | None = None,
    colour: str | None = None,
    log: Literal["x", "y"] | Sequence[Literal["x", "y"]] | None = None,
    by: str | Sequence[str] | None = None,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    where: str | Sequence[str] | None = None,
    join: Source | Sequence[Source] | None = None,
    on: str | Sequence[str] | Mapping[str, Any] | None = None,
    levels: str | Sequence[str] | Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Draw the raw data as a scatter plot, or as boxes, dots or bars by category.

    It also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`.

    Args:
        x: The column on the horizontal axis; without it, one box.
        y: The column on the vertical axis, or several side by side. Boxes and bars of its
            categories lie flat.
        kind: What to draw; by default a scatter plot of two columns of numbers, bars of categories
            alone, and otherwise boxes.
        colour: Give each category of this column a colour.
        log: Make these axes logarithmic.
        by: One result for each combination of these columns.
        derive: Add a column, such as 'adult = age >= 18'.
        where: Analyse only the rows that meet this SQL condition.
        join: Add this table's columns to each row, by key.
        on: The key's columns, with A=OTHER where the names differ: once, or once for each join.
        levels: The order of a column's categories; the first is the reference.
    """
    settings: dict[str, Any] = {
        "x": x,
        "y": y,
        "kind": kind,
        "colour": colour,
        "log": log,
        "by": by,
        "derive": derive,
        "where": where,
        "join": join,
        "on": on,
        "levels": levels,
        **reading,
    }
    return run("plot", data, settings, "x")
