"""The notes below a table: what its intervals include, and what its rows were given."""

from fontbench.results.given import FACTS, get_facts
from fontbench.results.statistics import SIGNIFICANCE
from fontbench.results.submission_checks import SUBMITTED_LABEL
from fontbench.results.table import Row, Table


def describe_statistics(table: Table) -> list[str]:
    rows = _list_rows(table)
    notes = [_describe_intervals(table, rows), *_describe_seeds(table, rows)]
    if table.by != "complexity" and any(map(_lacks_glyph_scores, rows)):
        notes.append("Some rows have no per-glyph scores, so their intervals omit the sample of characters.")
    if not table.ranked:
        notes.append(f"The {table.preset} preset only tests the pipeline, and is never ranked.")
    elif any(row.cells[c.name].best for row in rows for c in table.columns if c.name in row.cells):
        notes.append(f"* beats every other row in paired tests (Holm-corrected p < {SIGNIFICANCE}).")
    else:
        notes.append("No row beats all others in paired tests.")
    if column := table.ranked_by:
        is_biased = any(row.cells[column.name].trained_on_metric_network for row in rows if row.rank)
        warning = "; some rows trained against its network" * is_biased
        notes.append(f"Rank is by {column.label}, with its 95% interval{warning}.")
    return notes + [
        f"{column.label} was measured with differing settings, so it is not ranked."
        for column in table.columns
        if len(column.settings) > 1
    ]


def describe_given(table: Table) -> list[str]:
    method_infos = [row.method_info for row in _list_rows(table)]
    facts = {
        (name, value)
        for info in method_infos
        for name, value in get_facts(info).items()
        if value is not False
    }
    legend = ["the number of references read for one glyph"]
    legend += [f"{fact.letter}, {fact.description}" for name, fact in FACTS.items() if name in dict(facts)]
    if any(value is None for _, value in facts) or any(info.shots is None for info in method_infos):
        legend.append("?, not declared")
    notes = [f"Given: {'; '.join(legend)}."]
    notes += dict.fromkeys(
        f"Outside data of {info.model}: {info.outside_data}." for info in method_infos if info.outside_data
    )
    if any(SUBMITTED_LABEL in info.changes for info in method_infos):
        notes.append("Submitted rows show their authors' scores; fontbench verify checks them.")
    return notes


def _list_rows(table: Table) -> list[Row]:
    return [row for block in table.blocks for row in block.rows]


def _lacks_glyph_scores(row: Row) -> bool:
    """Whether a run has no residuals, either stored or computed from its `scores.csv`."""
    return any(
        not result.has_residuals
        and all(c.seeds[index].residuals is None for c in row.cells.values() if c.seeds)
        for index, result in enumerate(row.results.values())
    )


def _describe_intervals(table: Table, rows: list[Row]) -> str:
    protocol = table.protocol
    fonts = {
        font for row in rows for cell in row.cells.values() if cell.seeds for font in cell.seeds[0].fonts
    }
    lineage_count = len({protocol.lineages.get(font, font) for font in fonts})
    pairs = " + ".join(f"{count:,}" for count in protocol.pairs.values())
    if table.by == "font" or lineage_count == 1:
        return f"Means ± the 95% interval over characters, for that typeface only; {pairs} glyphs."
    lineages = "" if lineage_count == len(fonts) else f"{lineage_count} lineages of "
    sample = f"{lineages}{len(fonts)} fonts"
    return f"Means over {sample} ± the 95% interval over fonts and characters; {pairs} glyphs."


def _describe_seeds(table: Table, rows: list[Row]) -> list[str]:
    seed_counts = [len(row.seeds) for row in rows if row.method_info.kind != "control"]
    if max(seed_counts, default=0) == 1:
        return ["Every row has one seed, so the intervals omit the noise of training."]
    ranges = []
    for column in table.columns:
        cells = [cell for row in rows if (cell := row.cells.get(column.name)) and len(cell.seeds) > 1]
        if widest := max((cell.seed_range or 0 for cell in cells), default=None):
            ranges.append(f"{column.label} {widest:.{1 if widest >= 1 else 3}f}")
    notes = [f"Seeds of one row differ by up to: {', '.join(ranges)}."] if ranges else []
    if seed_counts:
        pooling = "; a row with one seed takes that of the others" * (1 in seed_counts)
        notes.append(f"The intervals include the variance between seeds{pooling}.")
    return notes
