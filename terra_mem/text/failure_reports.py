"""Tell a report that something went wrong from a statement of how things are."""

import re

# Events, not settings: "timed out" is a fault, and "the timeout is 30 s" is a fact.
_FAILURE_PATTERNS = {
    "a crash": r"""
        \bcrash(?:ed|es|ing)\b | crashloop | \bsegfault | segmentation\ fault | core\ dumped
        | \bpanic(?:ked|s\b|:) | kernel\ panic | \bSIG(?:SEGV|ABRT|BUS)\b | \b(?:died|dies)\b
        | (?<!/)\bcrash\b(?![\ /-](?:report|dump|log|handler|recovery|safe|consisten))
        | \b(?:process|container|pod|job|was|got|gets)\ killed\b | \bkeeps\ restarting""",
    "an out-of-memory kill": r"""
        \bOOM(?:[\ -]?kill(?:ed|s)?|ed|s)?\b(?![\ _-](?:score|killer\ is|alert))
        | out[\ -]of[\ -]memory | heap\ space | cannot\ allocate\ memory""",
    "an exception": r"""
        traceback\ \(most | with\ a\ stack\ trace
        | (?<!extend\ )(?<!extends\ )(?-i:\b[A-Z]\w{1,60}(?:Error|Exception))\b
          (?!\ (?:class|type|is\ the))
        | \b(?:unhandled|uncaught|got|hit|thr[eo]ws?n?|rais(?:ed|es|ing))\ (?:an?\ )?(?:\w+\ )?
          (?:exception|error)
        | \bexception\ (?:in|on|when|while|during|thrown|occurred)\b
        | ^exception\b(?!\ (?:track|report|handl))
        | stack\ overflow\ (?:in|on|when)""",
    "a timeout": r"""
        \btimed[\ -]out\b | \btim(?:es|ing)\ out\b(?!\ after) | deadline\ exceeded | \bETIMEDOUT\b
        | \btimeouts?\ (?:error|exceeded|expired|occurred|when|while|during|connecting|waiting)\b
        | \b(?:hit|got|gateway|504)\ (?:an?\ )?timeouts?\b(?!\ is)
        | \b(?:hangs|hung|hanging)\b(?!\ off)
        | \btimes\ out\ after\ [^.\n]{0,20}\b(?:under|when|during|while)\b
        | ^(?!\d+[\ -]?m?s|.*(?:\b(?:is|are|of|set|defaults?|has|uses)\b|[:=])).{0,200}\btimeouts?
          (?:\.?$|\ (?:after|on|in|at|from|with|against|talking|calling)\b)""",
    "a conflict": r"""
        (?:merge|port|version|dependency|lock|rebase)\ conflicts?\b(?!\ (?:are|is)\ (?:re|hand))
        | \bconflict(?:s|ed|ing)?\ (?:with|in|on|between|when|while|during)\b | (?-i:\bCONFLICT\b)
        | (?<!\ on)\ conflict\.?$ | already\ in\ use | \bEADDRINUSE\b
        | \bdeadlock(?:ed|s)?\b(?![\ _](?:detection|timeout))""",
    "a failed command": r"""
        \bfail(?:ed|s|ing)\b
          (?![\ -](?:over|fast|open|closed|jobs|logins|messages|requests|builds)|\ \w+s\ (?:are|go))
        | \bfailure\ (?:in|on|when|while|during|after)\b
        | \b(?:build|test|command|compil\w*|deploy\w*|install\w*|migration)\ (?:failure|error)\b
          (?!\ (?:log|rate|report|alert|is\ ))
        | \berrored\b | \berrors\ out\b | \b(?:with|returns|returned|gives|gave)\ an\ error\b
        | \b(?:could\ not|couldn't|unable\ to)\ \w | cannot\ find\ (?:module|name|package)
        | \b(?:won't|(?:did|does)(?:n't|\ not))\ (?:start|build|compile|work)\b
          (?!\ (?:automatically|on\ boot))
        | (?-i:\bE(?:NOENT|RESOLVE|ACCES|NOSPC|PERM)\b) | disk\ (?:is\ )?full | bad\ gateway
        | exit(?:ed|s)?\ (?:with\ )?(?:code|status)?\ ?[1-9] | non-?zero\ exit | command\ not\ found
        | permission\ denied | connection\ (?:refused|reset) | \bECONN(?:REFUSED|RESET)\b
        | no\ such\ file | no\ space\ left | no\ module\ named | ^\s*(?:error|fatal): | npm\ ERR!
        | \b(?:is|was|went|are)\ (?:down|broken)\b""",
}
_DENIED = r"\b(?:no|never|not|without|zero|cannot|avoids?|prevents?|if|unless)\b"
_CLAUSE_END = r"[.,;:\n]|\b(?:and|but|because|so|then)\b"


def find_reported_failure(text: str) -> tuple[str, str] | None:
    """The kind of fault that a text reports and the words that show it, if it reports one."""
    text = text[:20_000]
    for kind, pattern in _FAILURE_PATTERNS.items():
        for found in re.finditer(pattern, text, re.IGNORECASE | re.VERBOSE | re.MULTILINE):
            clause = re.split(_CLAUSE_END, text[max(found.start() - 40, 0) : found.start()])[-1]
            if not re.search(_DENIED, clause, re.IGNORECASE):
                return kind, found[0].strip()
    return None
