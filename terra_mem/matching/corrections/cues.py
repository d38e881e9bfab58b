"""The kinds of evidence that a sentence states a lasting rule, and the kinds that it does not.

A cue is matched against a sentence's clauses, one to a line, so `^` is the start of a clause. Only
the heaviest cue of each kind counts: a rule needs several kinds to agree.
"""

import re

from terra_mem.matching.corrections.vocabulary import (
    ACT,
    ARTEFACT,
    ARTEFACTS,
    CODE,
    DOING,
    LIBRARIES,
    NAMING,
    PLACE,
    PRACTISE,
    PRODUCT,
    SETTING,
    STYLE,
    TOOLS,
    WORDLIKE_TOOLS,
    WORKFLOW,
    any_of,
)

Cues = dict[str, dict[int, str]]  # kind, then weight, heaviest first

_PROGRAMS = "|".join(map(re.escape, sorted(TOOLS)))
_TOOL = rf"(?<![\w./-])(?:{_PROGRAMS}|somecommand)(?![\w/-]|\.\w)"
_WORDLIKE = "|".join(sorted(WORDLIKE_TOOLS - {"just", "go", "task"}))
_KIT = rf"(?:{_TOOL}|{LIBRARIES}|{_WORDLIKE}|\w+ctl)"
_ANY = r"[\s\S]*"
_POINTING = any_of("this that these those it them the its his her their my")
_NOT_NOUN = any_of(
    """the this that these those it its they some both two three few several my your their no we i
    you there if when now what which why how and or of to for with in on is are a an other more"""
)
# "branch names", "all new endpoints", "every migration"
_CLASS = (
    rf"(?:(?:all |our |any )?(?:(?!{_NOT_NOUN} |{ACT} (?!{ARTEFACTS}))[\w/.-]+ ){{0,2}}{ARTEFACTS}"
    rf"(?: and \w+)?|(?:every|each|any|a new) (?:[\w-]+ ){{0,2}}{ARTEFACT}"
    r"|everything|anything|(?:all|new) (?:\w+ )?(?:code|work|sql|\w+ing|access)|money)"
    r"(?: (?:in|for|under|to|on|that|with) (?:[\w/.-]+ ){0,2}[\w/.-]+| here| you \w+)?"
)
_NOT_AN_ORDER = (
    r"(?!(?:mind|been|seen|got|had|ran|saw|thought|knew|did|was|were|the|an?|on|at|in|when|after"
    r"|once|again|ever|is|has|gonna|true|false|null|empty|zero|same|good|nice|fun|said|made|came"
    r"|went|heard|met|sent|done|gone|and|or|vs|just|one|\d+)\b|\w+(?:[^e]ed|ing|[^s\W]s)\b)\w+"
)
_NOTES = (
    r"(?:(?:agents?|claude|gemini)\.md|(?:your|agent) (?:notes|memory|instructions)|cursor ?rules)"
)
_INSTEAD = r"(?:instead of|rather than|not|never|over)"

FOR: Cues = {
    "lasting": (
        (
            3,
            r"from (?:now|here|today) on|(?:going|moving) forward(?! with)|henceforth|from here out",
        ),
        (3, r"for (?:the )?future(?: \w+)?$|future reference|(?:for|in) (?:all |any )?future \w+s"),
        (
            3,
            r"^in (?:the )?future|in (?:the )?future$|^(?:for )?next time(?! (?:it|the|i)\b)|next time you",
        ),
        (
            3,
            r"as a (?:general )?(?:rule|habit)|rule of thumb|make (?:it|that|this) a (?:habit|rule)",
        ),
        (3, r"(?:standing|general|ground|hard|house|golden|new) (?:rule|instruction|order)s?$"),
        (
            3,
            r"^(?:can you )?(?:remember|memori[sz]e)(?:$| (?:that|this|we|i|our|not)\b)|note to self",
        ),
        (
            3,
            rf"^(?:can you )?(?:put|add|note|record|write|save|update)\b.*{_NOTES}{_ANY}(?:that|never|always) \w+",
        ),
        (3, r"(?:goes|applies|holds) (?:for|to) (?:the (?:whole|entire)|all|every|any)"),
        (
            3,
            r"(?:dont|never) ever|^ever$|^(?:no|dont) .* ever$|^always$|^every time$|no exceptions",
        ),
        (3, r"under (?:no|any) circumstances|not just (?:this|here|now|today)|never again"),
        (
            2,
            r"(?:as a|in|the) principle|philosophy|more generally|normally|core constraint|the routine",
        ),
        (2, r"in general|^generally|(?:keep|bear) in mind|for the record|^remember|^reminder"),
        (2, r"(?:i|you) ever|cant ever|as always|at all times|by default$|^default to|^rule$"),
        (
            2,
            r"(?:dont|never) .* (?:again|anymore)$|^(?:fyi|heads up|psa|you know|worth knowing)|so you know|worth (?:writing|noting|remembering)|write (?:that|this) down|make a note|keep (?:it|that) in mind",
        ),
        (
            2,
            r"ages ago|a while (?:back|ago)|long ago|phased out|its all \w+ now|(?:note|record|write) in the .* that",
        ),
        (1, r"always|never|any ?more|no longer|these days|nowadays|even (?:for|if|when)"),
    ),
    "habit": (
        (3, rf"^(?:(?:can|could) you (?:please )?)?(?:always|never) {_NOT_AN_ORDER}"),
        (
            3,
            rf"(?:you (?:should|must|need to|have to|are to|can)|(?:sure|remember|you) to|sure you|"
            rf"forward|now on|here|{PLACE}) (?:always|never) {ACT}",
        ),
        (3, rf"^(?:always|never) {_KIT}|^(?:its )?always \S+\nnever|and never (?:use|commit|push)"),
        (3, rf"(?:whenever|any ?time|every ?time|each time) you (?!are\b){ACT}"),
        (
            3,
            rf"^(?:when|if|before|after) you (?!(?:get|have|need) an? )(?:\w+ )?(?:an?|any|new|{ARTEFACTS}|something|anything)",
        ),
        (3, r"^keep (?:your |all )?(?:answers|replies|responses|explanations|commit messages) \w+"),
        (3, r"^(?:when|if) (?:you are (?:unsure|not sure)|in doubt|unsure)|^when i (?:say|ask)"),
        (3, r"(?:unless|until|only (?:\w+ ){0,4}(?:when|if)) i (?:\w+ly )?(?:ask|tell you to)"),
        (
            3,
            r"without (?:asking|checking with me|my (?:ok|approval|permission|say))|ask me (?:first|before)",
        ),
        (
            3,
            r"(?:before|after|with|for) (?:every|each|any) (?:commit|push|pr|change|edit|release|merge)",
        ),
        (2, rf"^(?:when|before|after|for) {DOING}(?! {_POINTING}\b)|(?:ask|check with me) before"),
        (
            2,
            rf"(?:when|before) (?:you (?!get|start|do|finish){ACT}|{DOING})(?! {_POINTING}\b)|no need to ask",
        ),
        (2, r"(?:when|whenever|if) you (?:touch|change|edit|add|modify)|unless (?:asked|told)"),
        (
            2,
            rf"^for (?:all |any |new )?(?:\w+ )?{ARTEFACTS}|^one \w+(?: \w+)? per (?:commit|pr|file)",
        ),
        (
            2,
            rf"^(?:no|avoid|prefer) (?:more )?(?:[\w-]+ ){{0,2}}(?:{STYLE}|{CODE}|{ARTEFACTS})(?: in .*| please| anywhere.*| over .*)?$",
        ),
        (
            2,
            rf"^(?:keep|write|name|prefix|put|use \S+(?: \S+)? (?:for|in)) (?:all |your |every )?"
            rf"(?:(?!{_NOT_NOUN} )[\w-]+ )?{ARTEFACTS}",
        ),
        (2, rf"^dont {ACT} (?:(?!{_NOT_NOUN} |any )[\w-]+ ){{0,2}}(?:{ARTEFACTS}|{STYLE})"),
    ),
    "custom": (
        (
            3,
            r"(?:thats|its|is) (?:just )?(?:the|our|a) (?:\w+ )?(?:convention|standard|policy|rule|norm)$",
        ),
        (
            3,
            r"(?:our|team|house|company|project|repo|the) (?:\w+ )?(?:convention|policy|rule|standard"
            r"|practice|style)(?: (?:here|for|in|on)\b[\w ]{0,25})? is\b|^(?:\w+ )?(?:convention|policy)"
            r"(?: here| is.*)?$|house style|team rule|by convention",
        ),
        (3, r"(?:how|the way) (?:we|i) (?:do|like|work|roll|want things)|we (?:all )?agreed"),
        (
            3,
            rf"(?<!if )(?<!when )(?<!should )(?<!can )(?<!do )(?<!that )we (?:always|never|only ever) {PRACTISE}(?! {_POINTING}\b)",
        ),
        (3, r"we (?:call|refer to) (?:it|them|these|those|that)|we (?:have )?standardi[sz]ed"),
        (
            3,
            rf"(?:this|our|the|whole) {PLACE} (?:only )?(?:uses|follows|prefers|is (?:on|all|managed)|runs on|doesnt use)",
        ),
        (
            3,
            r"(?:this is|we are|its) an? [\w.+-]+(?: only)? (?:repo|project|shop|codebase|monorepo|house)$",
        ),
        (
            3,
            rf"we (?:have )?(?:moved|switched|migrated|dropped|stopped using)(?: \w+){{0,2}} {_KIT}",
        ),
        (
            2,
            rf"(?:^|(?:here|{PLACE}|fyi|remember|that) )we (?:dont |only |still |just |all |usually )?{PRACTISE}(?! {_POINTING}\b)",
        ),
        (
            2,
            rf"we are (?:still |stuck |all )?(?:on|using|pinned to) (?:{_KIT}|{SETTING})|we dont have {_KIT}",
        ),
        (2, r"^we (?:always|never) \w+|style guide|stick (?:to|with) that|we (?:decided|settled)"),
        (1, r"conventions?|our|policy"),
    ),
    "general": (
        (3, rf"^{_CLASS} (?:should|must|(?:has|have|needs?) to|are|is) (?:always|never|only)"),
        (
            3,
            rf"^{_CLASS} (?:all |always |only )?(?:go(?:es)? (?:in|into|under|through|via|next|to|at|on)"
            r"|lives?|belongs?|follows?|(?:start|end)s? with|(?:are|is) (?:named|prefixed|written|kept"
            r"|stored|spelled|managed|done|squashed|generated|\S*case)|gets? (?:an?|the|its|their|\w+ed)|stays?)",
        ),
        (
            2,
            rf"^{_CLASS} (?:should|shouldnt|must|(?:has|have) to|needs?|uses?|takes?|comes? from|only|never)",
        ),
        (
            2,
            rf"(?:for|in) (?:all|any|every) (?:\w+ )?(?:code|{ARTEFACT}s?)|(?:the|our) whole (?:product|app|{PLACE})",
        ),
        (
            2,
            r"^(?:nobody|nothing(?: else)?) (?:\w+ )?(?:uses|gets|goes|should|may)|go(?:es)? through",
        ),
        (2, r"(?:everything|all \w+) goes through|(?:meant|supposed) to be (?:exactly|only)"),
    ),
    "complaint": (
        (
            3,
            r"you (?:keep|kept) (?!getting|timing|crashing|failing|stopping|going|hitting|cutting)\w+ing",
        ),
        (
            3,
            r"i (?:have )?(?:already |just )?(?:told|keep telling|keep reminding) you|how many times",
        ),
        (
            3,
            r"been over this|(?:talked|spoke) about this|keep having to|(?:tired|sick) of|for the \w+ time$",
        ),
        (
            3,
            r"(?:second|third|fourth|\dth|\drd|last) (?:time|pr) (?:i|you|now|where)|shouldnt have to (?:ask|say)|thats twice|again with the|(?:said|asked) (?:this |you )?before",
        ),
        (
            3,
            r"you (?:always|never) (?:forget|\w+ (?!it\b))|(?<!to )(?:stop|quit) (?:using|adding|putting|writing)(?! th[ie]s| that| the)",
        ),
        (
            2,
            r"^(?:(?:can|could) (?:you|we) (?:please )?)?(?:stop|quit) (?:with the|(?:force )?\w+ing)(?! (?:it|this|that)$)",
        ),
        (
            2,
            r"you (?:\w+ed|ran|did|wrote|put|forgot|are \w+ing) .*again$|^no more (?!changes|errors)\w+|as i said",
        ),
        (2, r"your (?:\w+ )?(?:\w+s) are (?:way |far |much )?too?"),
        (1, r"thats (?:wrong|not right|incorrect|outdated)|^wrong|you (?:assumed|used)"),
    ),
    "taste": (
        (
            2,
            rf"i (?:\w+ly |much |always )?(?:prefer|hate|dislike|cant stand|dont like|like)(?! (?:{_POINTING}|option|how|what|your|where|to keep th)\b) \w+",
        ),
        (
            3,
            r"i (?:always|never) want|i dont (?:ever want|want to (?:ever )?see)|pet peeve|my preference",
        ),
        (
            2,
            r"i (?:dont )?want you (?:to|\w+ing)\b.*(?:any|every|without)|i (?:will )?(?:do|handle|run) .* myself",
        ),
        (1, r"i would (?:rather|prefer)|better off|i (?:dont )?want|i like"),
    ),
    "ban": (
        (
            3,
            r"off[- ]limits|(?:an?|are) no[- ](?:go|no)|(?:is|are) (?:banned|forbidden|prohibited|mandatory)",
        ),
        (
            2,
            r"(?:isnt|arent|not|never) (?:allowed|permitted|acceptable|ok)|hands off|non-negotiable",
        ),
        (
            2,
            r"(?:not|never) to be|doe?s?nt belong|off the table|not (?:how|something) we|get overwritten",
        ),
        (
            2,
            r"by hand|hand[- ]edit\w*|(?:is|are) (?:auto-?)?generated|(?:is|are) (?:deprecated|frozen|dead|legacy|read-?only)",
        ),
    ),
    "reach": (
        (
            2,
            rf"(?:in|for|on|across|throughout|of) (?:this|these|our|my) (?:whole |entire )?{PLACE}",
        ),
        (
            2,
            rf"around here|(?:across|throughout) the (?:{PLACE}|product|board|code)|(?:project|repo)[- ]wide",
        ),
        (
            2,
            rf"(?:anywhere|everywhere) in|altogether|(?:all|any) (?:of )?my (?:projects|repos)|this {PLACE}",
        ),
        (1, rf"here|anywhere|everywhere|for (?:everything|anything|all)|the {PLACE}|only$"),
    ),
    "swap": (
        (
            3,
            rf"(?:^|always |we |should |you to )(?:use|prefer|run|stick (?:to|with)) (?:\S+ ){{0,3}}?\S+\s{_INSTEAD} (?:plain |bare |raw )?{_KIT}",
        ),
        (3, rf"^(?:use|prefer) {_TOOL}(?: \S+){{0,3}}\s{_INSTEAD} \w+|^instead of {_KIT}.*\suse"),
        (
            3,
            rf"(?:dont|never|stop) (?:use|using|run) {_KIT}{_ANY}^(?:we )?use \w+|^use \S+.*\n(?:dont|never) use {_KIT}",
        ),
        (
            3,
            rf"^(?:its )?{_KIT}(?: \S+)?\s(?:not|never) {_KIT}|^(?:not|no) {_KIT}\n(?:use |{_KIT})",
        ),
        (2, rf"^(?:dont use|no|avoid) {_TOOL}|{_KIT}(?: \S+)?\s{_INSTEAD} {_KIT}"),
        (1, rf"use {_TOOL}|(?:instead of|rather than)|^not \S+(?: \S+)?$|\w not \S+$"),
    ),
    "setting": (
        (
            2,
            rf"^(?:fyi |remember )?(?:our|the|this|my)? ?(?:\w+ )?(?:{SETTING}|app|service)(?: \w+)? (?:runs?|is|are|listens?|lives?|uses?) "
            rf"(?:on|in|at|stuck|pinned|called|hosted|port).*\snot (?:on |in )?\S+$",
        ),
        (
            2,
            r"(?:default|main|base) branch (?:\w+ )?is (?!\w+(?:ing|ed|en)\b|red|behind|ahead|green)|source of truth|stuck on \w+ \d",
        ),
        (
            2,
            rf"theres no {_TOOL}|{_TOOL} (?:isnt|is not) (?:installed|available)|we (?:still |only )?(?:support|target)",
        ),
        (
            2,
            r"(?:has|have) (?:lived|moved|been (?:in|at|under)) .*\ssince|(?:runs?|hosted) on \S+\snot",
        ),
        (
            1,
            rf"{SETTING} (?:runs? on|is on|lives|listens|shares?|has no|only)|(?:runs?|lives?) (?:on|in) {SETTING}",
        ),
    ),
    "order": (
        (
            1,
            rf"^(?:always |never |dont |only |lets |do )?{ACT}|^(?:no|dont|never|always|quit) \w|should|must|"
            rf"(?:has|have|needs?) to|(?:on|forward|future|time|general|{PLACE}|can you|could you) (?:please )?(?:always |never |dont )?{ACT}",
        ),
    ),
    "craft": ((1, rf"{WORKFLOW}|{NAMING}|{STYLE}|{CODE}|{_TOOL}|{LIBRARIES}"),),
}

AGAINST: Cues = {
    "once": (
        (
            4,
            r"for (?:now|the moment|the time being|today)|this (?:time|once)|right now|today|tonight"
            r"|temporar\w+|yet|at the moment|for a (?:sec|second|bit|minute)|until (?:i am|im|we)",
        ),
        (
            3,
            rf"(?:for|in|on|with|during) (?:just )?(?:this|that|these|those) (?!{PLACE}|app\b|package\b|api\b|crate\b|system\b|product\b|service\b)\w+|for (?:this|that|these)$",
        ),
        (
            2,
            r"(?:when|once) you are (?:done|finished)$|^remember to(?!.*(?:always|never|every|any|whenever|all))"
            r"|option \w|(?:first|second|third|other|latter|former) (?:one|approach|option|version)|line \d|step \d|i meant",
        ),
        (
            1,
            r"(?<!is )(?<!over )(?<!about )(?<!remember )(?:this|these|those)(?! is an? | \w+ (?:uses|runs)"
            rf"| (?:whole )?(?:{PLACE}|app|package|crate|system))|there$|now(?<!from now)|^lets|^wait",
        ),
    ),
    "product": (
        (2, PRODUCT),
        (
            2,
            r"(?:always|never) (?:show|hide|send|fire|trigger|fall ?back|refresh|reload|select|allow)",
        ),
        (
            2,
            r"(?:it|this|that|they|the \w+(?: \w+)?) (?:should|shouldnt|must|needs to|will|can) (?:\w+ )?(?:return|show|fail|exit|be empty|block|create|print)",
        ),
    ),
    "symptom": (
        (
            2,
            r"(?:it|this|that) (?:always |never |still |just )?(?:fails|crashes|hangs|breaks|throws|returns|shows|says|dies)",
        ),
        (
            2,
            r"(?<!test )(?:fails|crashes|times out|is down)(?! loudly)|^(?:it|this|that) (?:always|never) \w+s",
        ),
        (
            2,
            r"(?:is|are) (?:still )?(?:failing|broken|missing|red|flaky|slow)|still (?:not|no|fail\w+|broken)|doesnt work|not working|i (?:get|see|got)|seems?|looks like|failed|crashed|(?:was|were|is|are) never \w+ed|never (?:set|\w+[^e]ed)|thats (?:the bug|why)",
        ),
    ),
    "doubt": (
        (
            3,
            r"maybe|perhaps|might|may want|i wonder|wondering|not sure (?:if|whether|why)|what if|we could|would be nice|eventually|at some point|someday|i guess|i thought|used to|we used|last job|ideally",
        ),
        (
            1,
            r"i think|probably|currently|^if (?:we|it|the|there)|we (?:should|shouldnt|need|want|can|will)",
        ),
    ),
    "hearsay": (
        (
            4,
            r"(?:readme|docs?|guide|linter|comment|reviewer|article|blog|he|she|they|bot|copilot|it|error|\w+\.md) (?:says?|said|recommends?|suggests?|claims?|wants)",
        ),
        (
            3,
            r"according to|i (?:read|heard) |you (?:said|told me|mentioned)|^(?:he|she) |\w+ thinks",
        ),
    ),
}


def weigh(clauses: str, cues: Cues) -> dict[str, int]:
    """The weight of each kind of cue that is present."""
    found = {}
    for kind, patterns in cues.items():
        for weight, pattern in patterns.items():
            if re.search(rf"(?m)\b(?:{pattern})\b", clauses):
                found[kind] = weight
                break
    return found
