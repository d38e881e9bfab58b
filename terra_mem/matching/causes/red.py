"""How test runners, compilers and linters say that the work is not right yet."""

import re

_RED_TESTS = (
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
)


def has_red_tests(text: str) -> bool:
    return re.search(_RED_TESTS, text, re.MULTILINE) is not None


def has_failure_signs(text: str) -> bool:
    return has_red_tests(text) or re.search(_OTHER_SIGNS, text, re.MULTILINE) is not None
