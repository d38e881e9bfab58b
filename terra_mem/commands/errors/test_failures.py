"""How test runners, compilers and linters say that the work is not right yet."""

import re

_TEST_FAILURES = (
    r"^(?:\S+:? )? *(?:--- FAIL|FAIL(?:ED)?\b(?!: )|\(fail\) |not ok \d|test result: FAILED)"
    r"|^(?:FAIL|ERROR): test|(?<![\w.])[1-9]\d{0,6} (?:failed|failing|fail|failures?)\b(?! to)"
    r"|\b(?:Failures|failures|Errors|Failed): +[1-9]"
)
_OTHER_SIGNS = (
    r"^(?:\S+:? )?(?:Traceback \(most|panic: |fatal: "
    r"|[Ee]rror(?:\[\w+\])?: |[\w.]*(?:Error|Exception): )"
    r"|^(?:vet: )?\S+\.go:\d+:\d+: |^npm (?:error|ERR!)"
    r"|^E: |^[\w.-]+: .{0,200}No such file or directory"
    r"|\berror TS\d|:\d+: (?:fatal )?error\b|\bmake"
    r"(?:\[\d+\])?: \*\*\*|BUILD FAIL|ERR_PNPM|ELIFECYCLE"
    r"|\bERROR +(?:task|run) failed|' panicked at|\b"
    r"(?:Found [1-9]\d* errors?|[1-9]\d{0,6} (?:issues?:|errors? (?:in|gen)))"
    r"|\([1-9]\d* errors?,|(?i:\bexit(?:ed)?(?: with)?(?: code| status)?[:= ] ?[1-9]\d{0,2}\)?$)"
    r"|^CONFLICT \(|^ ! \[rejected\]|Segmentation fault|^(?:FAIL|ERROR): "
    # What `| tail` leaves of a failure whose message came first.
    r"|^Node\.js v\d|^# fail [1-9]|^[1-9]\d* errors?$|^\[ERROR\] |^\S+\.rb:\d+:.*(?:Error\)|error,)"
    r"|^(?:For more information, try|Try) '.{0,30}--help'|^hint: See PEP 668| no tests ran in "
    r"|^(?:\S*/)?(?:ba|z|da)?sh:.{0,20} cd: |^Exception in thread |^ +npm help$"
)
# Every sign holds one of these. The patterns are slow, so only such lines are tried.
_GATE = (
    r"fail|err|not ok|traceback|panic|fatal|exception|\.go:|\ne: |no such|\*\*\*|elifecycle"
    r"|issue|exit|conflict|rejected|segmentation|node\.js|help|pep 668|no tests| cd: "
)


def has_test_failures(text: str) -> bool:
    return any(re.search(_TEST_FAILURES, line) for line in _candidate_lines(text))


def has_failure_signs(text: str) -> bool:
    return any(
        re.search(f"{_TEST_FAILURES}|{_OTHER_SIGNS}", line) for line in _candidate_lines(text)
    )


def _candidate_lines(text: str) -> list[str]:
    keyword = re.compile(_GATE)
    return [line for line in text.split("\n") if keyword.search(f"\n{line.lower()}")]
