"""Secrets known by their own shape, or by their place in a URL, a header or a command.

Every repeat in a pattern is bounded, or cannot be entered twice over the same text, so the time is
linear. A pattern is compiled only when the text holds one of its hints.
"""

import re
from collections.abc import Iterator
from functools import cache

from terra_mem.text.keyword_index import KeywordIndex

Span = tuple[int, int, str]  # start, end, kind

_START = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=%3D)|(?<=%20)|(?<=\[0m))"
_TAIL = r"[\w-]*+(?:\.[\w-]++)*+"  # some keys have dots: half a key is still a leak
_DIGIT = r"(?=[\w-]{0,80}\d)"
_RANDOM = r"(?=[\w-]{0,80}?(?:[A-Z][\w-]{15}|[A-Za-z0-9]{20}))"  # not words-with-dashes

# kind, hints in lower case with ~ for a space, pattern
_TOKENS = (
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_[A-Za-z0-9]{16}"),
    ("GitHub token", "github_pat_", r"github_pat_\w{20}"),
    ("GitLab token", "glpat- glrt- gldt- glptt- glcbt-", r"gl(?:pat|rt|dt|ptt|cbt)-[\w-]{16}"),
    ("AWS key", "akia asia", r"A[KS]IA[A-Z0-9]{16}\b"),
    ("API key", "sk-", rf"sk-{_RANDOM}[\w-]{{20}}"),
    ("Stripe key", "k_live_ k_test_", r"[sr]k_(?:live|test)_[A-Za-z0-9]{10}"),
    ("Slack token", "xox xapp-", r"(?:xox[a-z](?:\.xox[a-z])?|xapp)-[\w-]{10}"),
    ("Google key", "aiza gocspx- ya29.", r"(?:AIza|GOCSPX-|ya29\.)[\w-]{20}"),
    ("registry token", "npm_ hf_ rubygems_", r"(?:npm|hf|rubygems)_[A-Za-z0-9]{30}"),
    ("registry token", "pypi-ag dckr_", r"(?:pypi-Ag|dckr_[po]at_)[\w-]{20}"),
    ("SendGrid key", "sg.", r"SG\.[\w-]{16,80}\.[\w-]{16}"),
    ("Vault token", "hvs. hvb. .atlasv1.", r"(?:hv[sb]|\w{14}\.atlasv1)\.[\w-]{20}"),
    ("age key", "age-secret-key-", r"AGE-SECRET-KEY-1\w{20}"),
    ("Telegram token", ":aa", r"(?:bot)?\d{8,12}:AA[\w-]{30}"),
    ("JWT", "eyj", r"eyJ[\w-]{8,}+\.[\w-]*+\.?[\w-]"),
)
_PREFIXES = (
    "whsec_ shpat_ shpss_ shpca_ dop_v1_ doo_v1_ lin_api_ sntrys_ sntryu_ sbp_ sb_secret_ gsk_ r8_"
    " xai- pplx- nvapi- tvly- glsa_ glc_ pscale_tkn_ pscale_pw_ ntn_ nfp_ figd_ pmak- nrak- dapi"
    " atatt sq0atp- sq0csp- xkeysib- tskey- dp.pt. dp.st. pul- lsv2_ bkua_ ccipat_ fo1_ sk_"
)

_WORD = r"""(?P<secret>"[^"\n]{1,400}"|'[^'\n]{1,400}'|[^\s"'`;|&<>()-][^\s"'`;|]*+)"""
# Up to a later option of the same command.
_LATER = r"(?:[^\n;|&-]{0,400}+(?:-|(?<=\\)\n)){0,40}?[^\n;|&-]{0,400}+(?<=\s)"
_HEADER = r"""\\{0,3}["']?\]?[ \t]{0,8}[:=][ \t]{0,8}\\{0,3}["']?"""
_CREDENTIAL = r"[\w.~+/=:%@!#*^-]"
# A long word that mixes digits and both cases, as no hash, name or path does.
_GENERATED = (
    r"(?=[\w-]{0,40}\d)(?=[\w-]{0,40}[a-z])(?=[\w-]{0,40}[A-Z])(?!(?:[A-Z]?[a-z]{3,20}){3})"
    r"(?=[\w-]{0,20}?[A-Za-z0-9]{16})[\w+/=-]++"
)
_PEM_BREAK = r"(?:\s|\\{1,4}[nr])"

# The group `secret` is what goes.
_PLACES = (
    (
        "private key",
        "-begin",
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----BEGIN )[\s\S]){0,20000}?-----END [A-Z0-9 ]{1,50}-----"
        rf"|(?:{_PEM_BREAK}*+(?:[A-Z][\w-]{{2,20}}: [^\n\\]{{1,80}}|[A-Za-z0-9+/=]{{16,}}+))++"
        r"(?:(?:\r?\n|\\n)[A-Za-z0-9+/=]++(?![^\r\n\\\"']))?))",
    ),
    (
        "private key",  # the end of one whose start was cut off
        "key-----",
        rf"(?<![A-Za-z0-9+/=])(?P<secret>(?:[A-Za-z0-9+/=]{{40,80}}+{_PEM_BREAK}{{1,12}}+)"
        r"{1,100}+"
        rf"(?:[A-Za-z0-9+/=]{{1,80}}+{_PEM_BREAK}{{1,12}}+)?"
        rf"-----END [A-Z ]{{0,30}}PRIVATE KEY-----)",
    ),
    (
        "password in a URL",
        "@",
        r"""://[^\s:/"'\[]{0,200}+:(?!\d{1,5}[/?#,])(?P<secret>[^\s"'@]{1,400}+"""
        r"""(?:@[^\s"'@/,]{0,99}+)*)"""
        r"@(?=[\w\[${/])",
    ),
    ("token in a URL", "@", rf"https?://(?P<secret>{_DIGIT}[\w-]{{20,400}}+)(?::[\w-]{{0,20}})?@"),
    (
        "password in a connection string",
        "@tcp( @unix( jdbc:oracle",
        r"""(?:(?<![\w.-])[\w.-]{1,80}+:(?=[^\s"'@]{1,400}+@(?:tcp|unix)\()|:thin:\w{1,80}/)"""
        r"""(?P<secret>[^\s"'@]{1,400}+)@""",
    ),
    (
        "webhook",
        "hooks.slack.com /api/webhooks/",
        r"(?:hooks\.slack\.com/[a-z]{1,12}|discord(?:app)?\.com/api/webhooks)"
        r"/(?P<secret>[\w/-]{20,})",
    ),
    (
        "authorization header",
        "authorization",
        (
            rf"(?i)authorization{_HEADER}"
            r"(?:(?:bearer|basic|token|bot|apikey|api-key|key|negotiate|ssws) {1,8}"
            r"(?!(?:token|header|auth\w*|scheme)\b)|(?=[\w-]{0,40}\d)(?=[\w.+/=-]{12}))"
            rf"(?P<secret>{_CREDENTIAL}{{3,}}+)"
        ),
    ),
    (
        "authorization header",  # of any other scheme
        "authorization",
        rf"(?i:authorization){_HEADER}[\w-]{{2,30}} "
        rf"""(?:[^\n]{{0,400}}?response=\\?")?(?P<secret>(?:\w{{1,40}}:)?{_GENERATED})""",
    ),
    ("cookie", "cookie:", rf"(?i:\bcookie): ?(?P<secret>{_GENERATED})"),
    (
        "bearer token",
        "bearer",
        (
            r"\b(?i:bearer) {1,8}(?=[\w.-]{0,80}(?:\d|[a-z][A-Z]))"
            rf"(?P<secret>{_CREDENTIAL}{{12,}}+)"
        ),
    ),
    (
        "cookie",
        "cookie",
        rf"(?i)(?:\bcookie{_HEADER}|--cookie[ =]{{1,4}}[\"']?)"
        r"""(?P<secret>[\w.-]{1,80}=(?![$\[{<])(?:="[^"\s]{1,400}"|[^\s"'\\;])++"""
        r"""(?:; ?[\w.-]{1,80}(?:="[^"\s]{1,400}"|=[^\s"'\\;]*+))*+)""",
    ),
    (
        "cookie",
        "curl",
        rf"""\bcurl\b{_LATER}-b ["']?"""
        r"""(?P<secret>[\w.-]{1,80}=[^\s"'$]{4,}(?:; [^\s"']+)*)""",
    ),
    (
        "password flag",
        "curl",
        rf"""\bcurl\b{_LATER}(?:-[a-zA-Z]{{0,6}}[uU] ?|--(?:proxy-)?user[ =])(?P<quote>["'])?"""
        r"""[^\s:"']{0,200}:(?P<secret>(?(quote)[^"'\n]{1,400}"""
        r"""|(?:"[^"\n]{1,400}"|'[^'\n]{1,400}'|[^\s"';|]+)))""",
    ),
    (
        "token flag",
        "curl",
        rf"""\bcurl\b{_LATER}(?:-u ?|--user[ =])["']?(?P<secret>[\w-]{{20,200}}):["']?(?!\S)""",
    ),
    (
        "password flag",
        "mysql mariadb",
        rf"\b(?:mysql|mariadb)[a-z-]{{0,9}}(?=\s){_LATER}-p(?!\d+:\d){_WORD}",
    ),
    (
        "password flag",
        "http~ https~ xh~",
        rf"""(?<![\w/-])(?:https?|xh)(?= ){_LATER}(?:-a |--auth[ =])"""
        rf"""["']?[^\s:"']{{1,200}}:{_WORD}""",
    ),
    ("token flag", "sonar.login", rf"\bD?sonar\.login={_WORD}"),
    ("password flag", "sshpass", rf"\bsshpass(?: -[vP]\S{{0,20}})? {{1,8}}-p ?{_WORD}"),
    (
        "password flag",
        "login",
        rf"\b(?:docker|podman|buildah|skopeo|nerdctl|oras|registry|az|acr|oc|cf) login\b"
        rf"{_LATER}-p[ =]?{_WORD}",
    ),
    (
        "password flag",
        "mongo cqlsh",
        rf"\b(?:cqlsh|mongo(?:sh|dump|restore|export|import)?)(?=\s){_LATER}-p ?(?!\d+:\d){_WORD}",
    ),
    ("password flag", "redis-cli valkey-cli", rf"\b(?:redis|valkey)-cli\b{_LATER}-a {_WORD}"),
    (
        "password flag",
        "sqlcmd zip mosquitto_",
        rf"\b(?:sqlcmd|zip|unzip|mosquitto_[ps]ub)(?=\s){_LATER}-P ?{_WORD}",
    ),
    ("password flag", "7z", rf"\b7z[az]?(?=\s){_LATER}-p{_WORD}"),
    ("password flag", "ssh-keygen", rf"""\bssh-keygen\b{_LATER}-[NP] (?!""|''){_WORD}"""),
    ("password flag", "openssl", rf"\bopenssl (?:enc|aes)\b{_LATER}-[kK] {_WORD}"),
    ("password flag", "smbclient", rf"\bsmbclient\b{_LATER}-U ?[^\s%]{{1,200}}%{_WORD}"),
    (
        "password argument",
        "requirepass masterauth redis-cli rabbitmqctl",
        r"(?:(?m:^)(?:requirepass|masterauth)|redis-cli [^\n;|&]{0,200}?(?<![\w-])(?i:auth)"
        rf"|rabbitmqctl (?:add_user|change_password) \S{{1,200}}) {_WORD}",
    ),
    (
        "token argument",
        "login authtoken",
        rf"(?:\b(?:vault|cargo) login|authtoken) (?=[\w.-]{{0,40}}\d)(?=[\w.-]{{12}}){_WORD}",
    ),
    (
        "secret flag",
        "generic",
        rf"""--from-literal[ =]["']?[\w.-]{{1,80}}={_WORD}""",
    ),
    ("password flag", "ldap", rf"\bldap[a-z]{{3,8}}(?=\s){_LATER}-w {_WORD}"),
    ("password flag", "twine", rf"\btwine upload\b{_LATER}-p ?{_WORD}"),
    (
        "password flag",
        "htpasswd",
        rf"\bhtpasswd -[a-zA-Z]{{0,4}}b[a-zA-Z]{{0,4}} (?:\S{{1,200}} ){{1,2}}{_WORD}",
    ),
    ("password flag", "pass:", rf"""-pass(?:in|out|word)? ["']?pass:{_WORD}"""),
    ("secret flag", "secret", rf"\bgh secret set\b{_LATER}(?:-b|--body)[ =]?{_WORD}"),
    (
        "piped password",
        "-stdin --with-token sudo chpasswd secret",
        rf"""\b(?:echo(?: -n)?|printf(?: ["']?%s["']?)?) {_WORD} ?\|[^\n|;]{{0,200}}?"""
        r"(?:--password-stdin|--with-token|sudo -S|chpasswd|secret (?:set|put|create))",
    ),
    (
        "password",
        "identified password",
        r"(?:(?i:identified (?:with \w{1,40} )?by|(?:with|encrypted|login) password)|PASSWORD)"
        r" {1,8}'(?P<secret>[^'\s][^'\n]{0,2000})'",
    ),
    ("password", "machine", rf"\bmachine\s+\S{{1,200}}\s+login\s+\S{{1,200}}\s+password\s+{_WORD}"),
    (
        "password",
        "auth",
        r"""(?:\bauth ?= ?|BasicAuth)\(["'][^"'\n]{1,200}["'], ?"""
        r"""(?P<secret>"[^"\n]{1,400}"|'[^'\n]{1,400}')\)""",
    ),
    (
        "named secret",  # a generated word just after what it is called, however they are joined
        "password token secret bearer code= jwt hmac _pat apikey api_key api-key api~key"
        " this~key my~key your~key",
        r"(?=[ABHJMPSTYabhjmpsty?&_])"  # saves most of the time
        r"(?i:(?:password|token|secret|bearer|api[ _-]?key|(?:this|my|your) key)s?"
        r"(?: provided| for [\w.-]{1,40})?(?:%3D|[\s\"':|\[+]{1,12}+)"
        rf"|(?:[?&]code|\bjwt|\bhmac|_pat)=[\"']?)(?P<secret>{_GENERATED})",
    ),
    (
        "password",  # told in a sentence: only a value that is no plain word
        " ".join(
            f"{end}~{word}"
            for end in ("word", "phrase", "key", "token", "secret")
            for word in ("is", "for")
        ),
        r"(?i:(?:password|passphrase|api key|token|secret)(?: for [\w.-]{1,40})? is:?) [\"'`]?"
        r"(?=[^\s\d]{0,40}\d)(?=[^\sa-zA-Z]{0,40}[a-zA-Z])(?!\d+-?[a-z]+\b|(?i:base|sha|argon|utf))"
        r"""(?P<secret>\w[^\s"'`]{4,}[^\s"'`.,;)])""",
    ),
)

_PLACEHOLDER = (
    r"\\?\$(?:[{(]|[A-Za-z_]+\d{0,2}(?![A-Za-z0-9])|[A-Z_][A-Z0-9_]*(?![a-z])"
    r"|[\d@*]$)|`|\{\{|\{[\w.\[\]'\"]*\}"
    r"|#\{|<[\w .|-]*>|<[a-z]+$|%\(|%[sv]$|%\w+%$|\[(?:[A-Z]+_)*REDACTED[\w:-]*\]$|[*xX.•…]+$|op://"
    r"|(?i:your[_-][a-z_-]+$)"
)


def is_placeholder(value: str) -> bool:
    """Whether this is a reference to a secret, or a blank for one, and not the secret itself."""
    return re.match(_PLACEHOLDER, value) is not None


def find_secrets_by_shape(text: str, lowered: str) -> Iterator[Span]:
    for kind, pattern in dict.fromkeys(_shape_index().candidates_for(lowered)):
        for found in re.finditer(pattern, text):
            start, end = found.span("secret")
            if text[start] in "\"'":
                start, end = start + 1, end - 1
            if not is_placeholder(text[start:end]):
                yield start, end, kind


@cache
def _shape_index() -> KeywordIndex[tuple[str, str]]:
    random = rf"{_DIGIT}(?=[\w-]{{0,40}}?[A-Za-z0-9]{{20}})"
    keys = [("API key", start, f"(?i:{re.escape(start)}){random}") for start in _PREFIXES.split()]
    tokens = [
        (kind, hints, f"{_START}(?P<secret>{body}{_TAIL})")
        for kind, hints, body in (*_TOKENS, *keys)
    ]
    return KeywordIndex(
        (hint.replace("~", " "), (kind, pattern))
        for kind, hints, pattern in (*tokens, *_PLACES)
        for hint in hints.split()
    )
