"""Scores one feed with two builds, and counts each kind of difference between their results.

Results are paired by the message that caused them, their score, visit and time. Their ids and the
chart's checksum may differ, but not whether they replace another. With no file it compares two
invented feeds: a tidy one, and one with late entries and corrections. The exit status is 1 if
anything differs.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
IGNORED = {"id", "chart"}
NAMED_VALUES = {"status", "band", "reason", "replaces"}
ALERTING_BANDS = {"low-medium", "medium", "high"}
ALERTING_FLAGS = {"review_discharge", "oxygen_rising", "unrecordable", "would_escalate"}

Result = dict[str, Any]
Key = tuple[object, ...]


def flattened(value: Result, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, member in value.items():
        if isinstance(member, dict):
            yield from flattened(member, f"{prefix}{name}.")
        elif prefix + name not in IGNORED:
            yield prefix + name, True if name == "replaces" else member


def score(build: Path, config: Path, feed: Path) -> dict[Key, str]:
    """The lines stay unparsed, which takes a tenth of the memory."""
    lines = subprocess.check_output([build / "acuity", "score", "--json", "--config", config, feed],
                                    text=True).splitlines()
    repeats: Counter[Key] = Counter()
    results: dict[Key, str] = {}
    for line in lines:
        result = json.loads(line)
        key = tuple(result.get(name) for name in ("cause", "score", "visit", "time"))
        repeats[key] += 1
        results[(*key, repeats[key])] = line
    return results


def is_flagged(result: Result) -> bool:
    """Whether its ORU has an abnormal flag."""
    flags = result.get("flags", [])
    return "historical" not in flags and (result.get("band") in ALERTING_BANDS
                                          or not ALERTING_FLAGS.isdisjoint(flags))


def changes(old: Result, new: Result) -> Iterator[str]:
    for name in sorted(old.keys() | new.keys()):
        before, after = old.get(name), new.get(name)
        if before == after:
            continue
        if name.endswith(("flags", "missing")) and not isinstance(before or after, bool):
            yield from (f"{name} +{word}" for word in after or [] if word not in (before or []))
            yield from (f"{name} -{word}" for word in before or [] if word not in (after or []))
            if sorted(before or []) == sorted(after or []):
                yield f"{name} in another order"
        elif name in NAMED_VALUES:
            yield f"{name} {before} to {after}"
        else:
            yield "inputs" if name.startswith("inputs.") else name


def kind_of(old: Result, new: Result) -> str:
    if old and new:
        return ", ".join(dict.fromkeys(changes(old, new)))
    only = old or new
    words = [only["status"], only.get("reason"), *only.get("flags", []),
             "a replacement" if "replaces" in only else None]
    return f"only in the {'old' if old else 'new'} build: {', '.join(filter(None, words))}"


def compare(old_build: Path, new_build: Path, config: Path, feed: Path) -> bool:
    sides = [score(build, config, feed) for build in (old_build, new_build)]
    flagged: dict[str, Counter[str]] = defaultdict(Counter)
    kinds: dict[str, list[Key]] = defaultdict(list)
    for key in sides[0] | sides[1]:
        old, new = (dict(flattened(json.loads(side.get(key, "{}")))) for side in sides)
        flagged[str(key[1])].update({"old": is_flagged(old), "new": is_flagged(new)})
        if old != new:
            flag = ["", "GAINS ITS FLAG; ", "LOSES ITS FLAG; "][is_flagged(new) - is_flagged(old)]
            kinds[f"{key[1]}: {flag}{kind_of(old, new)}"].append(key)
    print(f"{len(sides[0]):,} results from the old build, and {len(sides[1]):,} from the new; "
          f"{sum(map(len, kinds.values())):,} differ")
    if [key for key in sides[0] if key in sides[1]] != [key for key in sides[1] if key in sides[0]]:
        kinds["the results that both give come in another order"] = [("any",)]
    for name, counts in flagged.items():
        if +counts:
            print(f"flagged {name}: {counts['old']:,} before, {counts['new']:,} after")
    for kind, keys in sorted(kinds.items(), key=lambda item: -len(item[1])):
        print(f"{len(keys):8,}  {kind} (as from message {keys[0][0]})")
    return not kinds


def invented_feeds(folder: Path, messages: int, seed: int) -> Iterator[Path]:
    for name, untidy in ("tidy", 0), ("untidy", 0.2):
        with (folder / name).open("wb") as feed:
            subprocess.run([sys.executable, HERE / "hospital_feed.py", f"--messages={messages}",
                            f"--seed={seed}", f"--untidy={untidy}"], stdout=feed, check=True)
        print(f"\nThe {name} feed: {messages:,} messages, seed {seed}")
        yield folder / name


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--old", type=Path, required=True, help="the earlier build's folder")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--config", type=Path, default=HERE / "hospital.yaml")
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=random.randrange(1, 1_000_000))
    parser.add_argument("feeds", type=Path, nargs="*", metavar="FILE")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        same = [compare(args.old.resolve(), args.build.resolve(), args.config, feed)
                for feed in args.feeds or invented_feeds(Path(folder), args.messages, args.seed)]
    return 0 if all(same) else 1


if __name__ == "__main__":
    sys.exit(main())
