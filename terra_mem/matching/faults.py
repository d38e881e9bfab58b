"""Tell a report that something went wrong from a statement of how things are."""

import re

# Events, not settings: "timed out" is a fault, and "the timeout is 30 s" is a fact.
_FAULTS = {
    "a crash": r"""
        \bcrash(?:ed|es|ing)\b | crashloop | \bsegfault | segmentation\ fault | core\ dumped
        | \bpanic(?:ked|s\b|:) | kernel\ panic | \bSIG(?:SEGV|ABRT|BUS)\b | \b(?:died|dies)\b
        | \bcrash\b(?![\ -](?:report|dump|log|handler|recovery|safe|consisten))""",
    "an out-of-memory kill": r"""
        \bOOM(?:[\ -]?kill(?:ed|s)?|ed|s)?\b(?![\ _-](?:score|killer\ is|alert))
        | out[\ -]of[\ -]memory | heap\ space | cannot\ allocate\ memory""",
    "an exception": r"""
        traceback\ \(most | (?-i:\b[A-Z]\w{1,60}(?:Error|Exception))\b(?!\ (?:class|type|is\ the))
        | (?:unhandled|uncaught|thr[eo]ws?n?|rais(?:ed|es|ing))\ (?:an?\ )?(?:\w+\ )?
          (?:exception|error)
        | \bexception\ (?:in|on|when|while|during|thrown|occurred)\b
        | ^exception\b(?!\ (?:track|report|handl))
        | stack\ overflow\ (?:in|on|when)""",
    "a timeout": r"""
        \btimed[\ -]out\b | \btim(?:es|ing)\ out\b(?!\ after) | deadline\ exceeded | \bETIMEDOUT\b
        | \btimeouts?\ (?:error|exceeded|expired|occurred|when|while|during|connecting|waiting)\b
        | \b(?:hit|got|gateway|504)\ (?:an?\ )?timeouts?\b(?!\ is)
        | \b(?:hangs|hung|hanging)\b(?!\ off)
        | ^(?!.*(?:\b(?:is|are|of|set|defaults?|has|uses)\b|[:=])).{0,200}\btimeouts?
          (?:\.?$|\ (?:after|on|in|at|from|with|against|talking|calling)\b)""",
    "a conflict": r"""
        (?:merge|port|version|dependency|lock|rebase)\ conflicts?\b(?!\ (?:are|is)\ (?:re|hand))
        | \bconflict(?:s|ed|ing)?\ (?:with|in|on|between|when|while|during)\b | (?-i:\bCONFLICT\b)
        | already\ in\ use | \bEADDRINUSE\b
        | \bdeadlock(?:ed|s)?\b(?![\ _](?:detection|timeout))""",
    "a failed command": r"""
        \bfail(?:ed|s|ing)\b
          (?![\ -](?:over|fast|open|closed|jobs|logins|messages|requests|builds|tests\ are))
        | \bfailure\ (?:in|on|when|while|during|after)\b | \b(?:build|test|deploy\w*)\ failure\b
        | exit(?:ed|s)?\ (?:with\ )?(?:code|status)?\ ?[1-9] | non-?zero\ exit | command\ not\ found
        | permission\ denied | connection\ (?:refused|reset) | \bECONN(?:REFUSED|RESET)\b
        | no\ such\ file | no\ space\ left | no\ module\ named | ^\s*(?:error|fatal): | npm\ ERR!
        | \b(?:is|was|went|are)\ (?:down|broken)\b""",
}
_DENIED = r"\b(?:no|never|not|without|zero|cannot|avoids?|prevents?|if|unless)\b[^.;:\n]{0,30}$"


def fault_in(text: str) -> tuple[str, str] | None:
    """The kind of fault that a text reports and the words that show it, if it reports one."""
    text = text[:20_000]
    for kind, pattern in _FAULTS.items():
        for found in re.finditer(pattern, text, re.IGNORECASE | re.VERBOSE | re.MULTILINE):
            before = text[max(found.start() - 45, 0) : found.start()]
            if not re.search(_DENIED, before, re.IGNORECASE):
                return kind, found[0].strip()
    return None
