"""From the outcomes of scikit-learn's tests to counts, and to whether the drop-in claim holds."""

import tomllib
from collections import Counter
from pathlib import Path

from tests.drop_in.swap import FAMILY_OF_FILE

LEAST_PASS_RATE = 0.9
KNOWN = tomllib.loads(Path(__file__).with_name("known_failures.toml").read_text(encoding="utf-8"))


class Tally:
    """A pytest plugin. A test counts if it called one of our names, or failed for any cause."""

    def __init__(self, known=KNOWN, files=FAMILY_OF_FILE):
        self.files = set(files)
        self.reason_of = {function: reason for reason in known for function in known[reason]}
        self.allowed = {function: n for each in known.values() for function, n in each.items()}
        self.reports, self.broken = {}, []

    def pytest_collectreport(self, report):
        if report.failed:
            self.broken.append(report)

    def pytest_runtest_logreport(self, report):
        if not hasattr(report, "private"):  # The process that ran it has crashed.
            self.broken.append(report)
        elif report.failed or (report.passed and report.when == "call" and report.calls_ours):
            self.reports[report.nodeid] = report

    def cases(self, *, private=False):
        return [report for report in self.reports.values() if report.private == private]

    def failures(self):
        """How many cases of each public test function failed."""
        return Counter(function_of(report) for report in self.cases() if report.failed)

    def unexplained(self):
        """All the failures of a function that has more of them than are listed."""
        over = {name for name, n in self.failures().items() if n > self.allowed.get(name, 0)}
        failed = [report for report in self.cases() if report.failed]
        return self.broken + [report for report in failed if function_of(report) in over]

    def pass_rate(self):
        return sum(report.passed for report in self.cases()) / max(1, len(self.cases()))

    def rate_in_any_words(self):
        """With the cases that fail only because our messages are our own."""
        n_reworded = sum(report.only_wording for report in self.cases())
        return self.pass_rate() + n_reworded / max(1, len(self.cases()))

    def unreached_files(self):
        """Files in which no case passed with our names, as if the swap had missed them."""
        return self.files - {each.nodeid.partition("::")[0] for each in self.cases() if each.passed}

    def holds(self, *, is_complete):
        """A part of the tests has no rate to meet."""
        is_enough = self.rate_in_any_words() >= LEAST_PASS_RATE and not self.unreached_files()
        return not self.unexplained() and (is_enough or not is_complete)

    def summary(self):
        public, private, failures = self.cases(), self.cases(private=True), self.failures()
        functions, by_reason = set(map(function_of, public)), Counter()
        for function, count in failures.items():
            by_reason[self.reason_of.get(function, "not listed")] += count
        return [
            f"Public names only: {len(public) - failures.total()} of {len(public)} cases pass, "
            f"{self.pass_rate():.1%}. In {len(functions - failures.keys())} of {len(functions)} "
            "functions, every case does.",
            f"With messages of the right type in any words: {self.rate_in_any_words():.1%}.",
            *(f"{count:7} fail: {reason}" for reason, count in by_reason.most_common()),
            f"Private names: {sum(each.passed for each in private)} of {len(private)} cases pass.",
            f"Unexplained: {len(self.unexplained())}.",
        ]

    def outdated(self):
        """Listed functions that now fail less often."""
        failures = self.failures()
        return {name: failures[name] for name, n in self.allowed.items() if failures[name] < n}


def function_of(report):
    """Such as "linear_model/ridge::n_iter", for a case of `test_n_iter` in `test_ridge.py`."""
    name = report.nodeid.partition("[")[0]
    return name.replace("tests/test_", "").replace(".py::test_", "::")
