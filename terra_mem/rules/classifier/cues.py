"""The kinds of evidence that a sentence states a lasting rule, and the kinds that it does not.

A cue is matched against a sentence's clauses, one to a line, so `^` is the start of a clause. Only
the heaviest cue of each kind counts: a rule needs several kinds to agree.
"""

import re

from terra_mem.rules.classifier.lazy_regex import search_words
from terra_mem.rules.classifier.vocabulary import (
    ACT,
    ARTEFACT,
    ARTEFACTS,
    CODE,
    DOING,
    LIBRARIES,
    NAMING,
    NOTES,
    PLACE,
    PRACTISE,
    PRODUCT,
    SETTING,
    STYLE,
    WORKFLOW,
    any_of,
)
from terra_mem.rules.tool_words import TOOLS, WORDLIKE_TOOLS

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
_WHOLE = (
    rf"(?:{PLACE}|app|product|system|service|schema|package|library|lib|crate|cli|tool|servers)"
)
_BY_HABIT = any_of(
    """usually generally typically normally deliberately intentionally tend_to try_(?:hard_)?to
    try_(?:hard_)?not_to basically strictly"""
)
_INSTEAD = r"(?:instead of|rather than|in place of|not|never|over)"

CUES_FOR: Cues = {
    "lasting": {
        3: (
            r"from (?:now|here|today) on(?! its)|^from today|henceforth"
            r"|(?<!before )(?<!are )(?<!keep )(?:going|moving) forwards?(?! with| on| to|\nnext)"
            r"|from here out|for (?:the )?future$|^(?:\w+ )?for (?:\w+ )?future reference"
            r"|(?:for|in) (?:all |any )?(?:future|later) (?!reader|user|maintainer|version)\w+s"
            r"|^in (?:the )?future"
            r"|(?<!happen )(?<!need )(?<!errors )(?<!issues )in (?:the )?future$"
            r"|^(?:for )?next time(?! (?:it|the|i)\b)|next time you"
            r"|as a (?:general )?(?:rule|habit)|rule of thumb"
            r"|(?:make (?:it|that|this)|that as|should be) a (?:habit|rule|policy)(?! engine)"
            r"|(?:a|the) habit of|(?:lets|can we) agree|to memory|comes up again"
            r"|for (?:next time|the future)(?! (?:it|the)\b)"
            r"|(?:something|thing) to (?:remember|carry forward)|(?:note|remember) for \w+"
            r"|(?:or|and) (?:anywhere|everywhere) else|(?:and|or) in general|full stop$"
            r"|(?<!knowing )(?<!know )(?:all|any|every)(?:thing| \w+| the \w+)"
            r" you (?:write|make|do|produce|add)|(?:for|in) (?:all|any) future|now or later"
            r"|(?:this and|in) (?:any|every) session|for good$|forever$|rule of the house"
            r"|(?:core|guiding|design) (?:principle|tenet)|standing request"
            r"|(?:founding|standing) rule|(?:as a|a) general thing|hard line|as standard$"
            r"|(?:standing|general|ground|hard|house|golden|new)"
            r" (?:rule|instruction|order|thing|note)s?$"
            r"|^(?:can you )?(?:remember|memori[sz]e)(?:$| (?:that|this|we|i|our|not)\b)"
            r"|note to self|(?:put|add|adding|note|record|write|save|update|document|go in)\b"
            rf".*{NOTES}(?: that| saying|{_ANY}(?:never|always|only|dont)|(?<!with)\n) ?\w+"
            r"|(?:goes|applies|holds) (?:for|to) (?:the (?:whole|entire)|all|every|any)"
            r"|(?:dont|never) ever|^ever$|^(?:no|dont) .* ever$|^always$|^every time$"
            r"|no exceptions|under (?:no|any) circumstances|not just (?:this|here|now|today)"
            r"|never again"
        ),
        2: (
            r"(?:as a|in|the) principle|philosophy|more generally|normally|core constraint"
            r"|the routine|^in general(?! it)|(?<!new to )in general$|generally|broadly"
            r"|(?:keep|bear) in mind|for the record|^remember"
            r"|^reminder|(?:i|you) ever|cant ever|as always|at all times|^default to"
            r"|^rule$|(?:dont|never) .* (?:again|anymore)$"
            r"|^(?:fyi|heads up|psa|you know|worth knowing|be aware|correction)|so you know"
            r"|gotcha|easy to forget|no matter|(?:a|our|the \w+) rule(?! engine)|as a habit"
            r"|worth (?:writing|noting|remembering)|write (?:that|this) down|make a note"
            r"|keep (?:it|that) in mind|ages ago|a while (?:back|ago)|long ago|phased out"
            r"|its all \w+ now|(?:note|record|write) in the .* that"
        ),
        1: r"always|never|any ?more|no longer|these days|nowadays|even (?:for|if|when)",
    },
    "habit": {
        3: (
            rf"^(?:(?:can|could) you (?:please )?)?(?:always|never) {_NOT_AN_ORDER}"
            r"|(?:you (?:should|must|need to|have to|are to|can)|(?:sure|remember|you) to"
            rf"|sure you|forward|now on|here|{PLACE}) (?:always|never) {ACT}"
            rf"|^(?:always|never) {_KIT}|^(?:its )?always \S+\nnever|and never (?:use|commit|push)"
            rf"|(?:whenever|any ?time|every ?time|each time) you (?!are\b){ACT}"
            r"|^(?:when|if|before|after) you (?!get |have |need |hit |find |see |pass )(?:\w+ )?"
            rf"(?:an?|any|new|{ARTEFACTS}|something|anything)"
            r"|^keep (?:your |all )?"
            r"(?:answers|replies|responses|explanations|commit messages) \w+"
            r"|^(?:when|if) (?:you are (?:unsure|not sure)|in doubt|unsure)|^when i (?:say|ask)"
            r"|(?:unless|until|only (?:\w+ ){0,4}(?:when|if)) i (?:\w+ly )?(?:ask|tell you to)"
            r"|without (?:asking|checking with me|my (?:ok|approval|permission|say))"
            r"|ask me (?:first|before)"
            r"|^dont (?:commit|push) (?:directly|straight) to|^dont (?:commit|push) .* directly$"
            r"|(?:before|after|with|for) (?:every|each|any) "
            r"(?:commit|push|pr|change|edit|release|merge|fix|session|task)"
            r"|^(?:whenever|any ?time|anywhere|wherever) we \w+"
            r"|at the (?:start|end) of (?:a|each|every) (?:session|task|reply|response|message)"
            r"|you (?:dont ever|shouldnt ever|are never|never) (?:need|merge|push|commit|to)"
        ),
        2: (
            rf"^(?:when|before|after|for) {DOING}(?! {_POINTING}\b)|(?:ask|check with me) before"
            rf"|(?:when|before) (?:you (?!get|start|do|finish){ACT}|{DOING})(?! {_POINTING}\b)"
            r"|(?:no need|dont need|dont have) (?:to ask|to check|my permission)"
            r"|(?:when|whenever|if) you (?:touch|change|edit|add|modify|give|reference|list|spot)"
            r"|(?:is|are) (?:my call|mine to)|leave \w+ to me|(?:ok|approval|sign off) from me"
            r"|needs? my (?:ok|approval|sign)|on my behalf|on your own$|on request"
            r"|(?:in|from|of) your (?:answers|replies|responses|messages|commits|prs)"
            rf"|unless (?:asked|told)|^for (?:all |any |new )?(?:\w+ )?{ARTEFACTS}"
            rf"|^use (?:\S+ ){{0,2}}(?:{STYLE}|commits)(?: for \w+)?(?:\nnot \w+)?$"
            r"|^one \w+(?: \w+)? per (?:commit|pr|file)"
            rf"|^(?:no|avoid|prefer) (?:more )?(?:[\w-]+ ){{0,2}}(?:{STYLE}|{CODE}|{ARTEFACTS})"
            r"(?: in .*| please| anywhere.*| over .*)?$"
            r"|^(?:keep|write|name|prefix|put|use \S+(?: \S+)? (?:for|in)) (?:all |your |every )?"
            rf"(?:(?!{_NOT_NOUN} )[\w-]+ )?{ARTEFACTS}"
            rf"|^dont {ACT} (?:(?!{_NOT_NOUN} |any )[\w-]+ ){{0,2}}(?:{ARTEFACTS}|{STYLE})"
        ),
    },
    "custom": {
        3: (
            r"(?:thats|its|is) (?:just )?(?:the|our|a) (?:\w+ )?"
            r"(?:convention|standard|policy|rule|norm)$"
            r"|(?:our|team|house|company|project|repo|the|one|my) (?:\w+ )?"
            r"(?:convention|policy|rule|standard|practice|style|principle|philosophy|workflow"
            r"|process|pattern)"
            r"(?: (?:here|for|of|we|in this|on)\b[\w ]{0,25})? is(?! \w+(?:ed|ing)\b| too| off)"
            r"|^(?:\w+ )?(?:convention|policy)(?: here| is.*)?$|house style|team rule"
            r"|by convention|(?:how|the way) (?:we|i) (?:do|like|work|roll|want|handle|run|test)"
            r"|(?:what|the one) (?:we|the team) uses?|something we (?:avoid|dont|never)"
            r"|(?:is|are) the (?:norm|rule)|only supported way|(?:team|company) policy"
            rf"|we {_BY_HABIT} (?!hit|get|see|have to)\w+|we dont do (?!that|this|it|any)\w+"
            r"|we (?:all |had |would |have )?(?:agreed|settled)|we dont do that here|the deal here"
            r"|(?<!if )(?<!when )(?<!should )(?<!can )(?<!do )(?<!that )we "
            rf"(?:always|never|only ever) {PRACTISE}(?! {_POINTING}\b)"
            r"|we (?:call|refer to) (?:it|them|these|those|that)|we (?:have )?standardi[sz]ed"
            rf"|(?:this|our|the|whole) {PLACE} (?:only )?"
            r"(?:uses|follows|prefers|is (?:on|all|managed)|runs on|doesnt use)"
            r"|(?:this is|we are|its) an? [\w.+-]+(?: only)? "
            r"(?:repo|project|shop|codebase|monorepo|house)$"
            r"|we (?:have )?(?:moved|switched|migrated|dropped|stopped using)"
            rf"(?: \w+){{0,2}} {_KIT}"
        ),
        2: (
            rf"(?:^|(?:here|{PLACE}|fyi|remember|that) )we "
            rf"(?:dont |only |still |just |all |usually )?{PRACTISE}(?! {_POINTING}\b)"
            rf"|we are (?:still |stuck |all )?(?:on|using|pinned to) (?:{_KIT}|{SETTING})"
            rf"|we dont have {_KIT}|^we (?:always|never) \w+|style guide|stick (?:to|with) that"
            r"|we (?:decided|settled|require|permit|prefer|treat|stopped|are strict)|for us$"
            r"|we (?:dont|never|only) \w+ (?!the |th[ai][st]|it\b|an? ).* here$"
            r"|we (?:should|shouldnt|ought to|want|dont want)\b.*(?:anywhere|everywhere|wherever)"
        ),
        1: r"conventions?|our|policy",
    },
    "general": {
        3: (
            rf"^{_CLASS} (?:should|must|(?:has|have|needs?) to|are|is) (?:always|never|only)"
            rf"|^{_CLASS} (?:all |always |only )?"
            r"(?:go(?:es)? (?:in|into|under|through|via|next|to|at|on)|lives?|belongs?|follows?"
            r"|(?:start|end)s? with"
            r"|(?:are|is) (?:named|prefixed|written|kept|stored|spelled|managed|done|squashed"
            r"|generated|\S*case)|gets? (?:an?|the|its|their|\w+ed)|stays?)"
        ),
        2: (
            rf"^{_CLASS} (?:should|shouldnt|must|(?:has|have) to|needs?|uses?|takes?|comes? from"
            rf"|only|never)|(?:for|in) (?:all|any|every) (?:\w+ )?(?:code|{ARTEFACT}s?)"
            rf"|(?:the|our) whole (?:product|app|{PLACE})"
            r"|^(?:nobody|no one|nothing) (?:\w+ ){0,4}(?:uses|gets|goes|lands|should|may|can)"
            r"|^only (?:\w+ ){1,3}(?:(?:is|are) allowed|may|gets? to)"
            r"|^(?:any|every|all|each)(?:thing)? (?:\S+ ){1,5}(?:must|ha(?:s|ve) to|requires?)"
            r"|(?<=\w )(?<!\bi )(?<!and )(?<!to )(?<!you )(?:go(?:es)?|runs?) (?:through|via)"
            r"|always comes? from"
            r"|we should (?:always|never|default to) "
            r"|(?:should|must|is|are) never (?:be )?(?:used|edited|committed|skipped|pushed)"
            r"|(?:mustnt|shouldnt) be (?:used|edited|committed|skipped)|in one place|only one way"
            r"|(?:meant|supposed) to be (?:exactly|only)"
        ),
    },
    "complaint": {
        3: (
            r"you (?:keep|kept) (?!getting|timing|crashing|failing|stopping|going|hitting"
            r"|cutting)\w+ing|i (?:have )?(?:already |just )?"
            r"(?:told|keep telling|keep reminding) you(?! about)|^how many times$"
            r"|been (?:over|through) this"
            r"|how many times (?:do|must|have) (?:i|we)|discussed this"
            r"|as we (?:have )?discussed more|i keep (?:finding|deleting)"
            r"|(?:talked|spoke) about this|keep having to|(?:tired|sick) of|for the \w+ time$"
            r"|(?:second|third|fourth|\dth|\drd|last) (?:time|pr) (?:i|you|now|where|this)"
            r"|shouldnt have to (?:ask|say)|thats twice|again with the"
            r"|(?:said this|asked you) before|have (?:said|mentioned)"
            r"|you (?:always|never) (?:forget|(?!had|show|answered)\w+ (?!it\b))|you tend to"
            r"|(?<!to )(?:stop|quit) (?:using|adding|putting|writing)(?! th[ie]s| that| the)"
        ),
        2: (
            r"^(?:(?:can|could) (?:you|we) (?:please )?)?(?:stop|quit) "
            r"(?:with the|(?:force )?\w+ing)(?! (?:it|this|that)$| something)"
            r"|you (?:\w+ed|ran|did|wrote|put|forgot|are \w+ing) .*again$"
            r"|^no more (?!changes|errors)\w+|(?:as|like) i said"
            r"|your (?:\w+ )?(?:\w+s) are (?:way |far |much )?too?"
        ),
        1: r"thats (?:wrong|not right|incorrect|outdated)|^wrong|you (?:assumed|used)",
    },
    "taste": {
        3: (
            r"i (?:always|never) want|i dont (?:ever want|want to (?:ever )?see)|pet peeve"
            rf"|my preference|^i prefer (?!{_POINTING}\b)(?:\S+ ){{1,3}}over"
        ),
        2: (
            r"i (?:\w+ly |much |always )?(?:prefer|hate|dislike|cant stand|dont like|like)"
            rf"(?! (?:{_POINTING}|option|how|what|your|where|when|previous|to keep th)\b) \w+"
            r"|i (?:dont )?want you (?:to|\w+ing)\b.*(?:any|every|without)"
            r"|i (?:will )?(?:do|handle|run) .* myself"
        ),
        1: r"i would (?:rather|prefer)|better off|i (?:dont )?want|i like",
    },
    "ban": {
        3: (
            r"off[- ]limits|(?:is an?|are an?|are) (?:hard )?no(?:[- ](?:go|no)|$| from me)"
            r"|(?:is|are) (?:\w+ly )?(?:banned|forbidden|prohibited|frowned (?:up)?on)"
        ),
        2: (
            r"(?:isnt|arent|not|never) (?:allowed|permitted|acceptable|ok)|hands off"
            r"|mandatory|is a must|isnt optional|hard requirement|not supposed to|never an option"
            r"|non-negotiable|(?:not|never) to be|doe?s?nt belong|off the table"
            r"|not (?:how|something) we|get overwritten|by hand|hand[- ]edit\w*"
            r"|(?:is|are) (?:auto[- ]?)?generated(?! (?:on|at|after|nightly|when))"
            r"|(?:is|are) (?:deprecated|frozen|dead|legacy|read-?only)"
        ),
    },
    "reach": {
        2: (
            rf"(?:in|for|on|across|throughout|of) (?:this|these|our) (?:whole |entire )?{_WHOLE}"
            rf"|a?round here|(?:across|throughout) the (?:whole )?(?:{_WHOLE}|board|code)"
            r"|in our \w+$|throughout$|in (?:all |any )?new code|(?:in|across) all (?:our )?\w+$"
            r"|(?:project|repo)[- ]wide|(?:anywhere|everywhere) in|altogether"
            rf"|(?:all|any) (?:of )?my (?:projects|repos)|^this {PLACE}|any new ones?"
        ),
        1: rf"here|anywhere|everywhere|for (?:everything|anything|all)|(?:the|my) {PLACE}|only$",
    },
    "swap": {
        3: (
            r"(?:^|always |we |should |you to |you (?:please )?)"
            r"(?:use|prefer|run|stick (?:to|with)) "
            rf"(?:\S+ ){{0,3}}?\S+\s{_INSTEAD} (?:plain |bare |raw )?{_KIT}"
            rf"|^(?:i )?prefer {_KIT} to {_KIT}"
            rf"|^(?:use|prefer) {_TOOL}(?: \S+){{0,3}}\s{_INSTEAD} \w+|^instead of {_KIT}.*\suse"
            rf"|(?:dont|never|stop) (?:use|using|run) {_KIT}{_ANY}^(?:we )?use \w+"
            rf"|^use \S+.*\n(?:dont|never) use {_KIT}"
            rf"|^(?:its )?{_KIT}(?: \S+)?\s(?:not|never) {_KIT}"
            rf"|^(?:not|no) {_KIT}\n(?:use |{_KIT})"
        ),
        2: rf"^(?:dont use|no|avoid) {_TOOL}|{_KIT}(?: \S+)?\s{_INSTEAD} {_KIT}",
        1: rf"use {_TOOL}|(?:instead of|rather than)|^not \S+(?: \S+)?$|\w not \S+$",
    },
    "setting": {
        2: (
            rf"^(?:fyi |remember )?(?:our|the|this|my)? ?(?:\w+ )?(?:{SETTING}|app|service)"
            r"(?: \w+)? (?:runs?|is|are|listens?|lives?|uses?) "
            r"(?:on|in|at|stuck|pinned|called|hosted|port).*\snot (?:on |in )?\S+$"
            r"|(?:default|main|base) branch (?:\w+ )?is "
            r"(?!\w+(?:ing|ed|en)\b|red|behind|ahead|green)|source of truth|stuck on \w+ \d"
            r"|we (?:have no|self host|dont have an? \w+ environment)|on purpose"
            r"|(?:is|are) (?:owned|handled|managed|tracked|hosted) (?:by|in|on|with|through)"
            rf"|theres no {_TOOL}|{_TOOL} (?:isnt|is not) (?:installed|available)"
            r"|we (?:still |only )?(?:support|target)"
            r"|(?:has|have) (?:lived|moved|been (?:in|at|under)) .*\ssince"
            r"|(?:runs?|hosted) on \S+\snot"
        ),
        1: (
            rf"{SETTING} (?:runs? on|is on|lives|listens|shares?|has no|only)"
            rf"|(?:runs?|lives?) (?:on|in) {SETTING}"
        ),
    },
    "order": {
        1: (
            rf"^(?:always |never |dont |only |lets |do )?{ACT}|^(?:no|dont|never|always|quit) \w"
            r"|should|must|(?:has|have|needs?) to"
            rf"|(?:on|forward|future|time|general|{PLACE}|can you|could you) (?:please )?"
            rf"(?:always |never |dont )?{ACT}"
        ),
    },
    "craft": {
        1: rf"{WORKFLOW}|{NAMING}|{STYLE}|{CODE}|{_TOOL}|{LIBRARIES}",
    },
}

CUES_AGAINST: Cues = {
    "once": {
        4: (
            r"for (?:now|the moment|the time being|today)|this (?:time|once)|right now|today"
            r"|tonight|temporar\w+|yet|at the moment|for a (?:sec|second|bit|minute)"
            r"|until (?:i am|im|we)"
        ),
        3: (
            r"(?:for|in|on|with|during) (?:just )?(?:this|that|these|those) "
            rf"(?!(?:{_WHOLE}|api|organi[sz]ation)\b)\w+"
            r"|for (?:this|that|these)$"
        ),
        2: (
            r"(?:when|once) you are (?:done|finished)$"
            r"|^remember to(?!.*(?:always|never|every|any|whenever|all))|option \w"
            r"|(?:first|second|third|other|latter|former) (?:one|approach|option|version)|line \d"
            r"|step \d|i meant|as (?:needed|necessary)|for me$|i (?:asked|said) (?:for|to)"
            r"|(?:if|when) you (?:need|have|hit|find|see|get)|before you (?:start|begin)"
            r"|(?:no|dont (?:make|write)) (?:any |code |behaviou?r )?(?:changes|edits|code)"
            r"|just (?:tell|show|give) me"
        ),
        1: (
            r"(?<!is )(?<!over )(?<!about )(?<!remember )(?:this|these|those)"
            rf"(?! is an? | \w+ (?:uses|runs)| (?:whole )?{_WHOLE})"
            r"|there$|now(?<!from now)|^lets|^wait"
        ),
    },
    "product": {
        2: (
            rf"{PRODUCT}|(?:always|never) "
            r"(?:show|hide|send|fire|trigger|fall ?back|refresh|reload|select|allow)"
            r"|(?:it|this|that|they|the \w+(?: \w+)?) (?:should|shouldnt|must|needs to|will|can) "
            r"(?:\w+ )?(?:return|show|fail|exit|be empty|block|create|print)"
        ),
    },
    "symptom": {
        2: (
            r"(?:it|this|that) (?:always |never |still |just )?"
            r"(?:fails|crashes|hangs|breaks|throws|returns|shows|says|dies)"
            r"|(?<!test )(?:fails|crashes|times out|is down)(?! loudly)"
            r"|^(?:it|this|that) (?:always|never) \w+s"
            r"|(?:is|are) (?:still )?(?:failing|broken|missing|red|flaky|slow)"
            r"|still (?:not|no|fail\w+|broken)|doesnt work|not working|i (?:get|see|got)|seems?"
            r"|looks like|failed|crashed|(?:was|were|is|are) never \w+ed|never (?:set|\w+[^e]ed)"
            r"|thats (?:the bug|why)|for some reason|out of date|by (?:accident|mistake)"
            r"|keeps? getting|the (?:problem|issue|bug) is|i (?:made|did|ran|tried)"
        ),
    },
    "doubt": {
        3: (
            r"maybe|perhaps|might|may want|i wonder|wondering|not sure (?:if|whether|why)|what if"
            r"|we could|would be nice|eventually|at some point|someday|i guess|used to"
            r"|i thought(?! we (?:\w+ )?(?:agreed|settled|said))"
            r"|we used|last job|ideally"
        ),
        1: (
            r"i think|probably|currently|^if (?:we|it|the|there)"
            r"|we (?:should|shouldnt|need|want|can|will)"
        ),
    },
    "hearsay": {
        4: (
            r"(?:readme|docs?|guide|linter|comment|reviewer|article|blog|he|she|they|bot|copilot"
            r"|it|error|\w+\.md) (?:says?|said|recommends?|suggests?|claims?|wants)"
        ),
        3: (
            r"according to|i (?:read|heard) |you (?:said|told me|mentioned)|^(?:he|she) "
            r"|\w+ thinks"
        ),
    },
}


def match_cues(clauses: str, cues: Cues) -> dict[str, int]:
    """The weight of each kind of cue that is present."""
    found = {}
    for kind, patterns in cues.items():
        for weight, pattern in patterns.items():
            if search_words(clauses, pattern):
                found[kind] = weight
                break
    return found
