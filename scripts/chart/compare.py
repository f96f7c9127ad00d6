"""Compares `capo-boot render` with `helm template` on the openstack-cluster chart."""

import argparse
import copy
import sys
import tempfile
from collections import Counter
from pathlib import Path

import command_rules
import fields
import file_rules
import key_coverage
import object_rules
import sides
import webhooks
from cases import ROOT, Case, Json, find_cases
from comparison import Comparison, Rule
from programs import ProgramError

RULES = (*object_rules.RULES, *file_rules.RULES, *command_rules.RULES)


def by_name(objects: list[Json]) -> dict[str, Json]:
    return {f"{item['kind']}/{item['metadata']['name']}": fields.essence(item) for item in objects}


def apply_rules(comparison: Comparison) -> list[Rule]:
    """Gives the rules that changed something."""
    used = []
    for rule in RULES:
        before = copy.deepcopy(comparison)
        rule.apply(comparison)
        if comparison != before:
            used.append(rule)
    return used


def report_case(comparison: Comparison) -> Counter[str]:
    tally = Counter(cases=1, objects=len(comparison.chart.keys() & comparison.ours.keys()))
    lines = [f"  left out: {reason}" for reason in comparison.case.left_out]
    for path, chart, ours in fields.pairs(comparison.chart, comparison.ours):
        tally["fields"] += 1
        if fields.show(chart) != fields.show(ours):
            tally["differences"] += 1
            lines.append(f"  DIFFERS {path}")
            lines += [f"    chart:     {fields.show(chart)}", f"    capo-boot: {fields.show(ours)}"]
    summary = f"{tally['objects']} objects, {tally['differences']} differences"
    print(f"{comparison.case.name}: {summary}", *lines, sep="\n", flush=True)
    return tally


def report_rules(uses: Counter[Rule], all_cases: bool) -> int:
    """Gives the number of rules that the manual does not explain, or that no case needs."""
    manual = (ROOT / "docs/values.md").read_text().partition("## Differences from the chart")[2]
    faults = 0
    print("\nKnown differences: the rule, the cases it applies to, and its row in docs/values.md")
    for rule in RULES:
        fault = ""
        if f"\n| {rule.row} |" not in manual:
            fault = "  NO SUCH ROW"
        elif all_cases and not uses[rule]:
            fault = "  NO CASE NEEDS IT"
        faults += bool(fault)
        print(f"  {rule.apply.__name__:24} {uses[rule]:2}  {rule.row}{fault}")
    return faults


def report_coverage(compared: list[Case]) -> None:
    schema = key_coverage.read_schema()
    keys = key_coverage.all_keys(schema)
    unset = keys.difference(*(key_coverage.keys_set(schema, case.values) for case in compared))
    print(f"\n{len(keys) - len(unset)} of {len(keys)} keys outside addons are set. In no case:")
    for key in sorted(unset):
        print(f"  {key}")


def parse_arguments(known_cases: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/compare-chart", description=__doc__)
    parser.add_argument("binary", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("chart", type=Path, metavar="CHART_DIR")
    parser.add_argument("cases", nargs="*", metavar="CASE", help="all by default")
    parser.add_argument(
        "--mutate",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="set a value for capo-boot alone, to see the comparison fail",
    )
    arguments = parser.parse_intermixed_args()
    if not (arguments.chart / "templates/cluster-openstack.yaml").exists():
        parser.error(f"{arguments.chart} is not the openstack-cluster chart")
    if unknown := set(arguments.cases) - set(known_cases):
        parser.error(f"no values case {min(unknown)}; there are {', '.join(known_cases)}")
    return arguments


def main() -> int:
    cases, skipped = find_cases()
    arguments = parse_arguments(list(cases))
    mutations = [f"--set={mutation}" for mutation in arguments.mutate]
    print(
        "left out: the templates of add-ons and the autoscaler, since `render` has no such objects"
    )
    if not arguments.cases:
        for name, reason in skipped.items():
            print(f"left out: {name}: {reason}")
    tally, uses, compared = Counter[str](), Counter[Rule](), []
    with tempfile.TemporaryDirectory() as scratch, webhooks.serve(arguments.binary, Path(scratch)):
        home = Path(scratch)
        chart = sides.copy_chart(arguments.chart.resolve(), home)
        for case in map(cases.__getitem__, dict.fromkeys(arguments.cases or cases)):
            try:
                theirs = sides.from_chart(case, chart, home)
                ours = sides.from_capo_boot(case, arguments.binary, mutations, home)
            except ProgramError as error:
                print(f"{case.name}: FAILED: {error}")
                tally["failures"] += 1
                continue
            comparison = Comparison(case, by_name(theirs), by_name(ours))
            uses.update(apply_rules(comparison))
            tally += report_case(comparison)
            compared.append(case)
    tally["failures"] += report_rules(uses, len(compared) == len(cases))
    report_coverage(compared)
    counts = ("cases", "objects", "fields", "differences", "failures")
    print("\n" + ", ".join(f"{tally[name]} {name}" for name in counts))
    return 1 if tally["differences"] or tally["failures"] else 0


if __name__ == "__main__":
    sys.exit(main())
