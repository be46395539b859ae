"""The `verify=` command."""

import sys
from collections.abc import Sequence

from runner.config.catalog import Catalog
from runner.config.locations import typed_path
from runner.config.overrides import Override
from runner.config.settings import VerifyOptions
from runner.config.validation import validated_as
from runner.progress import printing_to

_SHOWN = 25


def verify_command(overrides: Sequence[Override], catalog: Catalog) -> int:
    typed = {each.key: each.value if each.is_text else each.text for each in overrides}
    typed |= {each.key: each.items for each in overrides if each.key in ("detectors", "datasets")}
    options = validated_as(VerifyOptions, typed)

    from runner.verification import verify

    with printing_to(sys.stdout):
        findings = verify(typed_path(options.verify), options, catalog)
    sections = {
        "Changed since the report was made, which alone is no difference": findings.context,
        "Not verified": findings.unverified,
        "Differences": findings.differences,
    }
    for title, lines in sections.items():
        if lines:
            print(f"\n{title}:", *(f"  {line}" for line in lines[:_SHOWN]), sep="\n")
        if len(lines) > _SHOWN:
            print(f"  ... and {len(lines) - _SHOWN:,} more")

    checked = f"{findings.files:,} files and {findings.rows:,} refitted rows"
    within = f"tolerance={options.tolerance:g}"
    if findings.differences:
        print(f"\nFAILED: {len(findings.differences):,} differences in {checked}, at {within}.")
        return 1
    if findings.unverified:
        print(f"\nINCOMPLETE: {checked} agree at {within}; the rest was not refitted.")
        return 3
    print(f"\nVerified: {checked} agree at {within}.")
    return 0
