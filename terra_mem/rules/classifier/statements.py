"""Set aside the clauses of a sentence that ask a question, set a task or report work done."""

import re
from typing import NamedTuple

from terra_mem.rules.classifier.sentences import Sentence
from terra_mem.rules.classifier.vocabulary import NOTES, any_of

_QUESTION = (
    r"(?:(?:in|for) (?:this|our) \w+ |in general |generally (?:speaking )?"
    r"|as a rule (?:of thumb )?)?"
    r"(?:why|what|whats|how|hows|who|wheres|is|isnt|are|arent|does|doesnt|did|didnt"
    r"|was|should|shall|(?:shouldnt|will|do|have|when do|where do|which)"
    r" (?:we|you|i|they|it|the|one)|can|could|would|where would|any ideas?|mind \w+ing|thoughts"
    r"|wondering"
    r"|dont (?:we|you)|where (?:do|does|is|are|should|can)|do (?:\w+ )?\w+s (?:\w+ )?(?:need|have)"
    r"|which (?!is|means|was|makes|we|you)\w+|must (?:i|we|all)|any pointers)\b"
)
_RHETORICAL = (
    r"how many times(?: (?:do|must|have) (?:i|we)|$)|would you mind not|didnt we (?:agree|say)"
    r"|how we |why (?:do|did|are) you (?:keep|always|still)"
    r"|(?:can|could|would|will) (?:you|we) (?:please )?"
    r"(?:always(?!.* or )|never|stop|quit|remember|stick|agree|be (?:less|more)"
    rf"|make it a (?:rule|habit)|not use|mind always|.*(?:{NOTES}|habit of|as a rule)"
    r"|.*(?:from now on|going forward|in (?:the )?future|in general|before (?:each|every)))"
    r"|(?:can|could|would) you (?:please )?use (?:\S+ ){1,3}(?:instead of|rather than) "
    r"|worth (?:writing|noting|adding|remembering)"
)
_BUILD = any_of(
    """add implement create build write make(?!_sure|_it_a|_a_note) generate draft design refactor
    rewrite migrate port convert set_up ensure extend update change replace switch i_need
    i_want(?=_(?:a|to)) we_need investigate review figure_out find debug check explain explore
    look_(?:at|into|through) search document verify plan configure analy[sz]e"""
)
_REPAIR = any_of("fix redo revert undo rename remove delete move rerun swap bump tidy do")
# Orders that are carried out once, whatever their object.
_ERRAND = any_of(
    """outline describe summari[sz]e get_rid_of replace remove convert migrate configure find
    examine inspect translate confirm_that checkout search grep list count scan look see
    read(?!_only) launch spin_up turn_(?:on|off) apply clean_up investigate analy[sz]e compare try
    (?:tell|show|give|walk)_me take_a_look we_(?:also_)?(?:need|have)_to
    i_(?:am|was)(?!_(?:pretty_)?sure|_the_only) im(?!_(?:pretty_)?sure|_the_only)"""
)
_OWN_PLAN = r"i (?:also |just )?(?:(?:want|need|would like|would love) to|wanna|will(?! \w+ when)) "
_LEAD = r"(?:(?:can|could) you (?:please )?|lets |now |go |help me )*"
_ONE_THING = r"(?:an?|the|this|that|these|those|it|them|why|how|whether|if|all the|to|somecode)\b"
_REPORT = (
    r"(?:add|fixe|update|remove|make|move|simplifie|enable|keep)s (?!are |go |get |need )"
    r"|(?:test|add|fix|remov|updat|verifi)ed (?:by|on|the|an?|with) "
)
_ASKS_FOR_ASSENT = r"(?i), (?:ok(?:ay)?|alright|got it|understood|clear|deal|remember)\?+$"
_CONCESSION = (
    r"(?:(?:thats|its|looks?|that) )?(?:fine|good|great|nice|works|worked|lgtm|thanks|sure|nah|nope"
    r"|good catch|small thing|one more thing|ship it)(?: this time| for now)?"
)
_FRAMES_AN_ORDER = r"when|if|before|after|from now|going|in (?:the )?fut|next|for |any ?time|as a"
_LASTS = (
    rf"^(?!read|check).*{NOTES}|project docs|standing |from now on|going forward|\ba (?:rule|note)"
    r"|\b(?:whenever|any ?time) |(?:every|each) time|before (?:you|every|each|\w+ing)"
    r"|when you|next time|tired of|not a fan|allergic|^(?:i am|im) on "
)


class Statement(NamedTuple):
    text: str
    clauses: str  # those that are neither a question nor a task, one to a line
    sets_task: bool
    leads_into_task: bool = (
        False  # into a task or a question, for which the rest may be mere background
    )


def extract_statement(sentence: Sentence) -> Statement:
    if re.match(_REPORT, sentence.clauses[0]):
        return Statement(sentence.text, "", False)
    kept: list[str] = []
    sets_task = asks = False
    clauses = [clause for clause in sentence.clauses if not re.fullmatch(_CONCESSION, clause)]
    for clause in clauses:
        if re.match(_RHETORICAL, clause):
            asks = True
        elif re.match(_QUESTION, clause):
            asks = True
            sets_task |= not kept and bool(re.match(_LEAD + _BUILD, clause))
            if kept or not clause.startswith("why ") or sentence.text.endswith("?"):
                break
            continue  # a reproach, which the rule follows
        elif _is_task(clause) and not (kept and re.match(_FRAMES_AN_ORDER, kept[-1])):
            sets_task |= not kept and bool(re.match(_LEAD + _BUILD, clause))
            continue
        kept.append(clause)
    if asks and len(kept) == 1 and len(kept[0].split()) < 4 and not re.match(_RHETORICAL, kept[0]):
        kept = []  # only the question's lead-in
    is_question = sentence.text.rstrip("!").endswith("?") or kept[-1:] in (["right"], ["correct"])
    if is_question and not asks and not re.search(_ASKS_FOR_ASSENT, sentence.text):
        kept = []
    return Statement(sentence.text, "\n".join(kept), sets_task, len(kept) < len(clauses))


def _is_task(clause: str) -> bool:
    """An order to make or mend one particular thing."""
    if re.match(_OWN_PLAN, clause):
        return not re.search(r"\b(?:any|every|all|myself|from now on|going forward)", clause)
    order = re.match(rf"{_LEAD}(?:{_BUILD}|{_REPAIR}) {_ONE_THING}", clause)
    return bool(order or re.match(f"{_LEAD}{_ERRAND} ", clause)) and not re.search(_LASTS, clause)
