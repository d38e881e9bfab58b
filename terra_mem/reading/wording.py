"""The English of the plain forms, as pieces of patterns over a sentence whose names are marked."""

from terra_mem.reading.names import NAME

NAMES = rf"{NAME}(?:(?:,? (?:and|or|nor|and/or)|,| ?/|(?= {NAME})) ?(?:the |any |no )?{NAME})*"
EVERYWHERE = (
    r"here|any ?more|anywhere|everywhere|from now on|going forward|in general|at all|ever|again"
    r"|(?:in|inside|for|on|across|throughout) (?:this|the|our)(?: \w+)? "
    r"(?:repo|repository|project|codebase|checkout|workspace|monorepo)"
    r"|under any circumstances?|for any reason"
)
OPENING = (
    r"^(?:(?:please|always|also|and|but|so|then|just|now|ok|okay|actually|remember(?: to)?|no(?=,)"
    r"|above all|absolutely|strictly|(?:you|we|agents?|claude)(?: must| should| need to| have to)?"
    rf"(?! not)|(?:must|should)(?! not)|(?:be|make) sure (?:to|you)|{EVERYWHERE}),? )+"
)
NOT = (
    r"(?:(?:(?:you|we|agents?|claude) )?(?:do not|don'?t|never|must not|mustn't|should not"
    r"|shouldn't|may not)(?: ever)?|avoid|stop|no more|no|stay away from|steer clear of"
    r"|(?:are|is) not(?: allowed)? to"
    r"|nobody|no one|refrain from|(?:it is|it's|are) (?:strictly )?(?:forbidden"
    r"|not allowed) (?:to|from))"
)
BANNED = (
    r"(?:strictly )?(?:forbidden|banned|prohibited|disallowed|(?:not|never) (?:allowed|permitted))"
)
BY_HAND = (
    r"directly|manually|by hand|yourself|straight|automatically|on your own|on (?:the user's"
    r"|my) behalf|proactively"
)
# A pause is itself a request for leave, so a ban that leave would lift is read as it stands.
WITHOUT_LEAVE = (
    r"(?:without|unless|until|except (?:when|if|with|on))(?: [\w']+){0,5}? (?:ask|tell|told|say"
    r"|said|request|approv|permi|instruct|confirm|consent|authori|direct|checking with|sign-off"
    r"|go-ahead).*|unasked|unprompted"
)
CONDITION = (
    r"(?:in|inside|within|outside|under|on|for|when(?:ever)?|where|while|if|unless|until|during"
    r"|before|after|once|without|except|against|only)\b"
)
# A word that ties what is named to something else, which the rule could not express.
LINK = (
    rf"\b(?:{CONDITION}|(?:to|into|onto|from|with|at|by|as|of|over|through|via|that|than|but|and"
    r"|instead|is|are|was|has|have|can|will|not|yet|now|today|there|alone|unnecessarily|too|more"
    r"|existing|old|other|unrelated|applied|merged|every|multiple|large|big|blindly|casually"
    r"|globally|locally|first|twice|\w+ly)\b)"
)
REASON = (
    rf",? (?:because|since|so that|as (?:it|they|this)|which(?!.*, {CONDITION})|otherwise)\b.*"
    rf"|, (?!{CONDITION}|but |which |(?:and |or |not )?{NAME}|(?:or )?(?:commit|push|amend)\b"
    r"|.*\bor [^,]*\b(?:without|unless|until|when|if|before|while)\b).*"
)
EXCEPTION = (
    r"\b(?:except\w*|unless|however|(?:but|it|them|this) only|but (?:in|on|for|if|when)"
    r"|(?:is|are|remains?|stays?)(?: \w+)? (?:fine|ok|okay|allowed|acceptable|right|permitted)"
    r"|fall(?:ing)? ?back|(?:where|when|if) (?:possible|practical|you can)|last resort)\b"
)
OPTIONAL = (
    r"\b(?:if|unless|when|where|only|optional\w*|consider|may|might|can|could|ideally|relevant"
    r"|needed|applicable|recommended|not|never|don't|no need|skip|e\.g|such as|example)\b"
)
# A heading or label that confines what follows it, or shows it without meaning it.
LIMITING = (
    rf"^(?:{CONDITION})(?! (?:all |ai |coding )*(?:agents?|assistants?|claude|every|any|working in"
    r" this|working (?:on|with) this|writing code|making changes|committing|you commit|coding)\b)"
    r"|\b(?:myths?|legacy|old|deprecated|optional|examples?|symptom|troubleshooting|windows|macos"
    r"|production|front-?end|back-?end|mode)\b|^ci$"
)
APPROVING = (
    r"\b(?:do'?s|always|do (?:and|&|/)|vs|instead"
    r"|(?<!not )allowed|safe|correct|good|alternatives?)\b"
)
# A purpose that covers all that a tool is for, and so limits nothing.
WHOLE_JOB_WORDS = (
    r"(?:(?:all|any|anything|every|everything|involving|to do with|python|js|node|manag\w+"
    r"|install\w*|run|running|packages?|dependenc\w+|deps|environments?|javascript|operations"
    r"|commands|scripts|linting"
    r"|formatting|tests|search\w*|the|our|and|or)\b,? ?)+"
)
WHOLE_JOB = rf"{WHOLE_JOB_WORDS}(?![\w ]|{NAME})"

# What may follow a name, to say what kind of thing it is.
KINDS = (
    r"(?: (?:files?|folders?|director(?:y|ies)|lock ?files?|artifacts?|contents?|commands?"
    r"|cli|tools?"
    r"|scripts?|flags?|options?|types?|functions?|methods?|macros?|calls?|statements?|comments?"
    r"|keywords?|tags?|elements?|attributes?|annotations?|directives?|imports?|librar(?:y|ies)"
    r"|modules?|packages?|class(?:es)?|hooks?|assertions?|casts?|declarations?|usage))*"
)

VERBS = {
    "run": r"run(?:ning)?|execut(?:e|ing)|launch(?:ing)?|start(?:ing)?",
    "use": r"us(?:e|ing)|invok(?:e|ing)|call(?:ing)?|pass(?:ing)?|import(?:ing)?|embed(?:ding)?"
    r"|(?:reach(?:ing)? for)|(?:rely(?:ing)? on)|(?:resort(?:ing)? to)|do(?:ing)?",
    "edit": r"(?:hand[- ])?(?:edit(?:ing|s)?|modify(?:ing)?|chang(?:e|es|ing)|alter(?:ing)?"
    r"|updat(?:e|ing)|patch(?:ing)?|(?:over|re)writ(?:e|ing)|writ(?:e|ing) (?:to|into))",
    "touch": r"touch(?:ing)?",
    "create": r"creat(?:e|ing)|add(?:ing)?|(?:re)?introduc(?:e|ing)|keep(?:ing)?|writ(?:e|ing)"
    r"|leav(?:e|ing)|put(?:ting)?|plac(?:e|ing)",
    "delete": r"delet(?:e|ing)|remov(?:e|ing)|renam(?:e|ing)|mov(?:e|ing)",
    "commit": r"commit(?:ting)?|check(?:ing)? in",
}
VERB = "|".join(VERBS.values())
USE = (
    r"(?:use|go through|uses|using|prefer|run|call|stick (?:with|to)|go with|(?:this|the) \w+ uses)"
)
INSTEAD_OF = r"instead of|rather than|in place of|(?:and |but )?(?:not|never|avoid)"
NOT_TO_EDIT = (
    r"(?:(?:must|should|is|are) (?:not|never)|not|never) (?:to )?(?:be )?(?:manually |hand-)?"
    r"(?:edited|modified|changed|touched)|leave (?:it|them) (?:alone|unedited|untouched)"
    r"|(?:is|are|as) (?:off[- ]limits|read[- ]only)"
)

_CHANGE = r"(?:chang|edit|modif|touch|updat)(?:e|ed|ing|y|ied|ying)?"
_YOU = r"(?:you(?:'ve| have|'re| are)? )?"
MOMENTS = {
    "commit": r"commit(?:s|ting)?",
    "push": r"push(?:es|ing)?",
    "pull request": r"(?:(?:open|creat|submit|rais|send)\w* (?:or \w+ )?(?:an? |the |your )?)?"
    r"(?:prs?|pull requests?)",
    "finish": r"finish\w*|finali[sz]\w+|complet\w+|conclud\w+|stop(?:ping)?|end(?:ing)?|done"
    r"|wrap\w* up|hand\w*[ -](?:\w+ ){0,2}?(?:off|over|back)|handoff"
    r"|ask\w* for (?:input|review)|yield\w*|respond\w*"
    r"|(?:call|consider|mark|declar|report|claim|say)\w* (?:[\w']+ ){0,4}?"
    r"(?:done|complete|completed|finished|ready|success|completion)"
    r"|(?:return|show|present)\w* (?:your |the )?(?:work|control|changes)(?: to the user)?",
}
BEFORE = rf"(?:before|prior to|ahead of|pre-) ?{_YOU}(?:making |each |every |any |a |the )*"
WHEN_DONE = (
    rf"(?:when|once|after) {_YOU}(?:all |your |the |changes |work |are |is )*"
    r"(?:done|finished|finishing|complete|completing)\b(?: with)?(?: a| all| the| your)*"
    r"(?: changes| work| task)?|at the end of (?:each|every|a|the|your) (?:task|turn|session)"
)
AFTER_CHANGING = (
    rf"(?:after|if|when|whenever|once|(?:each|every|any) time) {_YOU}(?:"
    rf"(?:add\w* or )?{_CHANGE}(?: or \w+)? (?P<after>(?:(?!,? (?:always |re-?)?run |: |, \w).)+)"
    r"|(?:mak\w+ |made )?(?P<before>(?:[^ ,:]+ ){0,4}?)(?:changes?|edits?|modifications?)\b"
    r"(?: (?:to|in|under) (?P<to>(?:(?!,? (?:always |re-?)?run |: |, \w).)+))?)"
)
