"""What a walk reached, what was slow, and what went wrong."""

import re
import traceback
from collections import Counter, deque
from pathlib import Path
from time import perf_counter, process_time

import psutil

_LAST_ACTIONS = 25
_SLOW_SECONDS = 0.1


class Report:
    """Every action also goes to `log` as it begins, in case the process dies."""

    def __init__(self, seed, log):
        self.seed, self._log = seed, log
        self.counts, self.seconds, self.slowest = Counter(), Counter(), {}
        self.known = set()  # labels of what exists, whether or not it was reached
        self.failures, self._repeats = {}, Counter()
        self._last = deque(maxlen=_LAST_ACTIONS)
        self._began = perf_counter(), process_time()

    def begin(self, label):
        self.counts[label] += 1
        self._last.append(f"{self.counts.total()}. {label}")
        print(f"\n{self._last[-1]}", end="", file=self._log, flush=True)

    def note(self, detail):
        if self._last:
            self._last[-1] += f" | {detail}"
        print(f" | {detail}", end="", file=self._log, flush=True)

    def took(self, label, seconds):
        self.seconds[label] += seconds
        if seconds > _SLOW_SECONDS:
            self.slowest.setdefault(label, []).append((seconds, self._last[-1]))

    def failed(self, error):
        """Failures are the same if they are raised at one place, with the same first line."""
        frames = traceback.extract_tb(error.__traceback__)
        where = f"{Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
        gist = re.sub(r"\d+", "#", str(error).partition("\n")[0])[:120]
        key = f"{type(error).__name__} {where} {gist}"
        self._repeats[key] += 1
        if key not in self.failures:
            trace = "".join(traceback.format_exception(error))
            self.failures[key] = "\n".join([f"Seed {self.seed}, after:", *self._last, trace])
            print(f"\nFAILURE {key}\n{self.failures[key]}", flush=True)

    @property
    def unreached(self):
        return sorted(self.known - self.counts.keys())

    def progress(self):
        done, memory = self.counts.total(), psutil.Process().memory_info().rss / 2**20
        wall, cpu = perf_counter() - self._began[0], process_time() - self._began[1]
        return (
            f"{done:,} actions, {done / wall:.0f} a second, {done / cpu:.0f} a second of CPU, "
            f"{memory:.0f} MiB, {self._repeats.total()} failures"
        )

    def summary(self):
        counts = (f"{n:7,} {self.seconds[k] / n * 1000:5.0f} ms  {k}" for k, n in self._by_label())
        slow = sorted(self.slowest.items(), key=lambda each: max(each[1]), reverse=True)
        return "\n".join(
            [
                *("Actions, with their mean CPU time on the window's thread:", *counts),
                "\nMost time:",
                *(f"{spent:6.1f} s  {label}" for label, spent in self.seconds.most_common(15)),
                *("\nNever reached:", *self.unreached),
                f"\nOver {_SLOW_SECONDS * 1000:.0f} ms:",
                *(
                    f"{max(each)[0] * 1000:5.0f} ms, {len(each)} times  {label}: {max(each)[1]}"
                    for label, each in slow[:40]
                ),
                *("\nFailures:", *(f"{n} × {key}" for key, n in self._repeats.items())),
                f"\nSeed {self.seed}: {self.progress()}",
            ]
        )

    def _by_label(self):
        return sorted(self.counts.items())
