"""The classes of word that the cues are written in, each as a regular expression."""


def any_of(words: str) -> str:
    """A group that matches one of the words. An underscore stands for a space."""
    return "(?:" + "|".join(words.split()).replace("_", " ") + ")"


LIBRARIES = any_of(
    r"""axios lodash underscore moment(?:\.?js)? dayjs date-fns luxon jquery redux zustand mobx
    zod yup joi tailwind styled-components sass httpx aiohttp urllib3? pathlib os\.path pandas
    polars numpy pydantic dataclasses argparse typer loguru structlog sqlalchemy testify logrus
    slog zap anyhow thiserror tokio lombok mockito junit\d? enzyme drizzle knex sequelize typeorm
    console\.log println printf unwrap f-strings?"""
)

# What an agent does at work, in the form that an order takes.
ACT = any_of(
    """use run commit push pull merge rebase squash amend force deploy release publish install
    add write put keep name call prefix import export edit touch modify change delete remove
    create open ask check test lint format mock log hardcode hard-code wrap prefer avoid leave
    include update bump tag branch stage skip disable suppress ignore catch swallow throw raise
    return pass store read search explain answer reply respond tell give show start stop make do
    go follow stick work mention paste print cast declare define document comment sort pin
    generate regenerate rebuild restart verify confirm wait assume guess apologi[sz]e
    summari[sz]e refactor rename split group place set activate source build review link cite
    quote spell indent treat handle validate let try be look default reach talk get end finish
    sign switch drop kill say close copy bypass trust parse reformat request resolve propose suggest
    introduce mark patch rely flatter"""
)
# What a team does as a matter of course.
PRACTISE = any_of(
    """use call name prefix suffix write keep put prefer rebase squash merge commit push deploy
    ship follow pin vendor mock indent format lint target support store track tag release version
    spell allow avoid branch test log wrap manage document say stick do practi[cs]e handle run
    develop review edit import export throw raise return treat host build install bump hand-edit
    force[-_]push check_in work amend validate test catch swallow share depend upgrade hard-?code"""
)
DOING = any_of(
    """committing commiting pushing merging opening deploying releasing editing touching writing
    adding creating changing running making installing deleting finishing starting saying calling
    naming reviewing refactoring tagging marking handing submitting searching fixing answering
    explaining testing debugging bumping modifying working"""
)
# Things that recur in a developer's work. Their bare plural speaks of all of them.
ARTEFACT = any_of(
    """commit message branch pr mr pull_request test spec migration name file filename folder
    directory module package function method class component hook helper type interface enum
    constant variable var flag import export comment docstring doc dependency dep error exception
    log query table column endpoint route handler script fixture mock secret credential config
    change fix release deploy title description header heading timestamp date amount id key
    string style struct service model schema answer response reply summary explanation line
    boolean asset feature hotfix ticket tag util selector prop field event metric image version
    snapshot controller acronym bug entry identifier subject call adr value time price crate job
    environment translation color colour icon"""
)
ARTEFACTS = rf"(?:{ARTEFACT}e?s|(?:director|dependenc|quer|repl|summar|entr)ies)"
PLACE = any_of(
    r"""repo repository project solution lab codebase code_base monorepo team company org shop house
    machines? box boxes laptop workspace stack"""
)
# Where a person has an agent write a rule down.
NOTES = any_of(
    r"""(?:agents?|claude|gemini)[._]md (?:your|agent)_(?:\w+_)?(?:notes|memory|instructions|docs)
    (?:in|to)_(?:the_)?memory skill cursor_?rules (?:contributing|agents?)_guide project_notes
    (?:rules|memory|instructions)_file somewhere"""
)
SETTING = any_of(
    r"""ci staging prod production dev local(?:ly)? servers? database db postgres(?:ql)? mysql
    mariadb sqlite redis mongo(?:db)? kafka port branch cluster region bucket runners? python
    node java go ruby php react django rails angular vue ubuntu debian alpine windows linux macos
    mac wsl arm aws gcp azure gitlab github bitbucket jenkins backend frontend api version shell
    registry folder directory source_of_truth vpn proxy"""
)
WORKFLOW = any_of(
    r"""commit\w* push\w* merg\w+ rebas\w+ squash\w* amend\w* prs? mrs? pull_requests? branch\w*
    main master trunk changelog changesets? lint\w* formatter typecheck\w* type[-_]check\w* ci
    tests? suite deploy\w* releases? migrations? review\w* lockfiles? lock_files? dependenc\w+
    deps ask\w* permission approval confirm\w* tickets? generated vendor\w* readme prod
    production plan codegen"""
)
NAMING = any_of(
    r"""names? named naming prefix\w* suffix\w* \w*(?:camel|snake|kebab|pascal)[-_\x5f]?case\w*
    abbreviat\w+ call_(?:it|them|these|those) called terminology term (?:start|end)s?_(?:with|in)
    plural singular acronyms?"""
)
STYLE = any_of(
    r"""emojis? comments? docstrings? jsdoc tabs spaces indent\w* semicolons? quotes commas?
    line_(?:length|width) spelling english british american tone concise brief terse short
    shorter verbose wordy summar\w+ recaps? apolog\w+ preamble bullets? em[-_]?dash\w* prose
    answers? replies reply respond explanations? descriptions? commit_messages? sentence_case
    title_case imperative headings? markdown jargon flatter\w* docs co-authored\S* trailers?
    exclamation"""
)
CODE = any_of(
    r"""imports? exports? exceptions? ternar\w+ early_returns? guard_clauses? type_hints?
    annotations? types? typed casts? enums? interfaces? classes components hooks globals?
    singletons? mock\w* fixtures? logging logger prints? hard-?cod\w+ magic_numbers? sql orm
    async await callbacks? promises inheritance composition inline barrel wrappers? helpers utc
    floats? decimals? cents secrets? functions panic\w* fallbacks? abstractions? try/\w+
    assert\w* code env_vars? css queries except errors? modules? layers? handlers? controllers?"""
)
# The product as its users meet it. A rule about these is a requirement, not a way of working.
PRODUCT = any_of(
    r"""users?(?![-_]facing) customers? visitors? admins? guests? players? accounts? buttons?
    pages? screens? modals? dialogs? sidebar navbar menus? dropdowns? tooltips? banners? toasts?
    popups? spinner forms? checkbox\w* dashboards? carts? checkout_(?:page|flow) invoices? orders
    emails? notifications? charts? click\w* taps? hover\w* scroll\w* display\w* render\w*
    redirect\w* visible hidden log_?in logged_(?:in|out) sign[-_]?up uploads? thumbnails? ui
    footer cursor panel widget sessions expire\w* retry retries webhooks? payments?
    subscriptions? rows"""
)
