"""The outcome of `conform`, as text and as JUnit XML."""

import re
from dataclasses import dataclass, field
from xml.etree import ElementTree

PASSED, FAILED, NOT_RUN = "passed", "failed", "not run"


@dataclass(frozen=True)
class SuiteResult:
    """`status` is "passed", "failed" or "not run", and `detail` says what was shown, what is wrong, or why not."""

    params: str
    implementation: str
    suite: str
    status: str
    detail: str
    cause: str | None = None
    file: str | None = None  # the failing case, if it was saved
    seconds: float = 0
    case: str = field(default="", repr=False)  # its text, which `trace` and `diff` read

    def explanation(self) -> list[str]:
        cause = [f"Likely cause: {self.cause}."] if self.cause else []
        return [self.detail, *cause, *([f"The case: {self.file}"] if self.file else [])]


@dataclass
class Conformance:
    """It is true if some suite has passed and none has failed."""

    target: str
    results: list[SuiteResult] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return {PASSED} <= {result.status for result in self.results} <= {PASSED, NOT_RUN}

    def __bool__(self) -> bool:
        return self.passed

    def _by_set(self) -> dict[str, list[SuiteResult]]:
        groups: dict[str, list[SuiteResult]] = {}
        for result in self.results:
            groups.setdefault(f"{result.params}: {result.implementation}", []).append(result)
        return groups

    def __str__(self) -> str:
        lines = []
        for title, results in self._by_set().items():
            lines.append(title)
            for result in results:
                status = result.status.upper() if result.status == FAILED else result.status
                lines.append(f"  {status:<8} {result.suite:<14} " + f"\n{'':26}".join(result.explanation()))
        counts = (f"{sum(r.status == status for r in self.results)} {status}" for status in (PASSED, FAILED, NOT_RUN))
        return "\n".join([*lines, f"{'OK' if self.passed else 'FAILED'}: {', '.join(counts)}."])

    def junit(self) -> str:
        """A test suite for each parameter set."""

        def element(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
            return ElementTree.SubElement(parent, tag, {name: _xml(value) for name, value in attributes.items()})

        root = ElementTree.Element("testsuites", name=_xml(self.target))
        for title, results in self._by_set().items():
            failures, skipped = (sum(result.status == status for result in results) for status in (FAILED, NOT_RUN))
            suite = element(
                root, "testsuite", name=title, tests=len(results), failures=failures, errors=0, skipped=skipped
            )
            for result in results:
                case = element(suite, "testcase", classname=result.params, name=result.suite, time=result.seconds)
                if result.status != PASSED:
                    tag = "failure" if result.status == FAILED else "skipped"
                    element(case, tag, message=result.detail).text = _xml("\n".join(result.explanation()))
        ElementTree.indent(root)
        return ElementTree.tostring(root, "utf-8", xml_declaration=True).decode() + "\n"  # type: ignore[no-any-return]


def _xml(value: object) -> str:
    """XML has no way to write most control characters."""
    return re.sub("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", str(value))
