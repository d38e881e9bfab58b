import base64
import hashlib
import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from terra_mem.text.redaction import REDACTION_MARK, find_secrets, redact


def noise(length, seed="a"):
    raw = base64.b64encode(hashlib.shake_128(seed.encode()).digest(length * 2)).decode()
    return "".join(filter(str.isalnum, raw))[:length]


def pem(kind="RSA PRIVATE"):
    body = "\n".join(noise(64, str(line)) for line in range(4))
    return f"-----BEGIN {kind} KEY-----\n{body}\nAb3=\n-----END {kind} KEY-----"


PREFIXES = (
    "ghp_ gho_ github_pat_ glpat- sk- sk-ant-api03- sk-proj- sk_live_ rk_test_ xoxb- xapp- AIza"
    " ya29. npm_ hf_ pypi-Ag dckr_pat_ hvs. whsec_ shpat_ dop_v1_ lin_api_ gsk_ xai- ATATT"
)
TOKENS = [prefix + noise(36) for prefix in PREFIXES.split()] + [
    "AKIA" + noise(16).upper(),
    f"SG.{noise(22)}.{noise(43, 'b')}",
    f"eyJ{noise(20)}.eyJ{noise(30, 'b')}.{noise(43, 'c')}",
    f"sk-{noise(24)}.{noise(12, 'b')}.{noise(8, 'c')}",
    f"123456789:AA{noise(33)}",
]
PLACES = [
    "export DB_PASSWORD=@@ && make",
    "PGPASSWORD='@@' psql -h db",
    'API_KEY="@@" ./run',
    "DB_PASS=@@",
    "AWS_SECRET_ACCESS_KEY=@@",
    "aws_secret_access_key = @@",
    "aws configure set aws_secret_access_key @@",
    "//registry.example.com/:_authToken=@@",
    "java -Dspring.datasource.password=@@ -jar app.jar",
    "db:\n  password: @@\n  host: db",
    "password: |\n  @@\nhost: db",
    "- name: DB_PASSWORD\n  value: @@",
    '{"user": "a", "password": "@@", "n": 1}',
    '{\\"client_secret\\":\\"@@\\",\\"n\\":1}',
    "{'accessToken': '@@'}",
    'const apiKey: string = "@@";',
    'os.environ["SERVICE_TOKEN"] = "@@"',
    "<password>@@</password>",
    "Server=db;User Id=sa;Password=@@;Encrypt=true",
    "https://example.com/v1?access_token=@@&page=2",
    "postgres://app:@@@db.example.com:5432/app",
    "redis://:@@@cache",
    "tool --password @@ --verbose",
    "tool --api-key=@@",
    '["tool", "--token", "@@"]',
    "mysql -u root -p@@ shop",
    "mysqldump -h db -p'@@' shop",
    "curl -s -u admin:@@ https://example.com",
    "curl --user 'admin:@@' https://example.com",
    "curl -H 'Authorization: Bearer @@' https://example.com",
    '{"Authorization": "Basic @@"}',
    'curl -H "X-Api-Key: @@" https://example.com',
    "Set-Cookie: sid=@@; Path=/",
    "curl -H 'Cookie: theme=dark; sid=@@' https://example.com",
    "sshpass -p @@ ssh host",
    "http -a deploy:@@ example.com/status",
    "xh POST example.com -a deploy:@@",
    "mvn sonar:sonar -Dsonar.login=@@ -q",
    "İİİ DB_PASSWORD=@@",
    "docker login -u me -p @@ registry.example.com",
    "echo @@ | docker login -u me --password-stdin",
    "redis-cli -h cache -a @@ ping",
    "openssl rsa -passin pass:@@ -in a.pem",
    "CREATE USER app IDENTIFIED BY '@@';",
    "ALTER ROLE app WITH PASSWORD '@@';",
    "machine example.com login me password @@",
    "the staging password is @@, keep it safe",
    "app:@@@tcp(db:3306)/shop",
    "jdbc:oracle:thin:app/@@@db:1521/shop",
    "ssh-keygen -t ed25519 -N @@ -f key",
    "openssl enc -aes-256-cbc -k @@ -in a",
    "7z a -p@@ a.7z b",
    "smbclient -U me%@@ //host/share",
    "redis-cli -h cache auth @@",
    "requirepass @@",
    "rabbitmqctl add_user app @@",
    "echo @@ | gh secret set DEPLOY",
    "kubectl create secret generic db --from-literal=a=$A --from-literal=b=@@",
    'get(url, auth=("me", "@@"))',
    "user=me&pass=@@&next=1",
    '{"token": "@@"}',
    "uvx wandb login @@",
    "git config --global user.password @@",
    "poetry config pypi-token.pypi @@",
    "az keyvault secret set --name db --value @@",
    "pulumi config set --secret dbUrl @@",
    'echo -n "@@" | gcloud secrets create db --data-file=-',
    "printf '%s\\n' @@ | firebase functions:secrets:set MAILER",
    "gh auth login --with-token <<< @@",
    "sqlplus scott/@@@orcl",
    '{\n  "Name": "/prod/db",\n  "Type": "SecureString",\n  "Value": "@@"\n}',
    "{'Name': 'DB_PASSWORD', 'Type': 'String', 'Value': '@@'}",
    "ParameterKey=DBPassword,ParameterValue=@@",
    '<add key="SmtpPassword" value="@@" />',
    "define( 'DB_PASSWORD', '@@' );",
    "│ API_TOKEN │ @@ │",
    "Key       Value\npassword  @@",
    "| user | password |\n|---|---|\n| ann | none |\n| bob | @@ |",
    'echo "localhost:5432:*:app:@@" >> ~/.pgpass',
    "contraseña: @@",
    "password：@@",
    "用token连接，密码是@@，请保密",
    "パスワードは@@です",
    "le mot de passe est «@@»",
    'login refused for password "@@"',
    "sent Bearer @@",
]
# Here only a value that looks generated is a secret.
LOOSE_PLACES = [
    "Authorization: OAuth @@",
    'Authorization: Digest username="me", response="@@"',
    "Cookie: @@",
    "vault login @@",
    "Invalid token '@@'",
    "API key provided: @@",
    "| password | @@ |",
    '{"password":\n  "@@"}',
    '{"tokens": ["@@"]}',
    "https://example.com/back?code=@@&state=1",
    "next=password%3D@@",
    "DEPLOY_PAT=@@",
    "acme auth init -t @@",
    '{"value": "@@", "name": "DB_PASSWORD"}',
    "session=@@",
    "BW_SESSION=@@",
    'cookies = {"session": "@@"}',
]
HARMLESS = [
    "git checkout " + hashlib.sha1(b"a").hexdigest(),
    "image@sha256:" + hashlib.sha256(b"a").hexdigest(),
    "key: " + hashlib.sha1(b"a").hexdigest(),
    "session_id=0b9f6c1e-52a4-4c57-9d0e-7a1b2c3d4e5f",
    "max_tokens=4096 input_tokens: 120 token_count=5",
    "TOKEN_FILE=/run/secrets/token PWD=/srv/app",
    "GOOGLE_APPLICATION_CREDENTIALS=./keys/service.json",
    'export TOKEN=$TOKEN A_SECRET="${A_SECRET}" PASSWORD=$(cat pw) API_KEY=`pass key`',
    'test -n "${API_TOKEN:?set it}" && echo "${DB_PASSWORD:-}"',
    "token: ${{ secrets.GITHUB_TOKEN }}",
    'curl -H "Authorization: Bearer $TOKEN" -u "$USER:$PASSWORD" https://example.com',
    'mysql -u root -p"$DB_PASSWORD" shop; mysql -p shop',
    "postgres://app:${DB_PASSWORD}@db/app",
    "https://example.com:8443/@scope/name git@example.com:a/b.git ssh://git@example.com:22/a",
    "token = get_token()",
    'http -a "$USER:$PASSWORD" example.com; mvn -Dsonar.login=$SONAR_TOKEN',
    "password = os.environ['DB_PASSWORD']",
    "connect(password=password, token=self.token)",
    "const apiKey = process.env.API_KEY;",
    "def login(password: str, token: Optional[str] = None):",
    "if password == other:",
    "password: must be 8 characters",
    '{"password": "This field is required."}',
    "SyntaxError: Unexpected token: '}'",
    "--- PASS: TestLoginWith2FactorsAndNoHelper (0.00s); PASS=0",
    "cat: /etc/passwd: Permission denied",
    "src/auth/token.go:12:3: undefined: secret",
    "pass the --token flag, or --password PASSWORD",
    "docker login --password-stdin; docker run -p 80:80 mysql -P 3306",
    "docker build --secret id=npm,src=.npmrc .",
    'grep -rn "password=" src && echo "done"',
    "Bearer authentication is required; API_KEY=<your key>",
    "pip install scikit-learn task-runner sk-learn-contrib-lightning-tools",
    "permissions:\n  id-token: write",
    "it starts with -----BEGIN PRIVATE KEY----- and is long",
    'ssh-keygen -t ed25519 -N "" -f key; vault login -method=oidc; cargo login',
    "kubectl create configmap app --from-literal=mode=fast",
    "\x1b[31munexpected token\x1b[0m 'RightParenthesis2'",
    pem("PUBLIC"),
    "resource: session:claude/0b9f6c1e-52a4-4c57-9d0e-7a1b2c3d4e5f",
    f"source: session:ses_{noise(26)}; recall --session {noise(26)}",
    "AGENT_SESSION=0b9f6c1e-52a4-4c57-9d0e-7a1b2c3d4e5f",
    "docker login registry1.example.com; cargo login --registry corp01; cargo login 2>/dev/null",
    "vault login -method=userpass username=ann01; echo y | az login",
    "aws ssm put-parameter --name /app/region --type String --value eu-west-1",
    "git config user.signingkey 3AA5C34371567BD2; git config --get github.token 2>/dev/null",
    "gh secret set API_TOKEN --repo acme/shop2 < token.txt",
    "ssh -L localhost:5432:db:5432 host; sqlplus / as sysdba; go get a/oauth2x@latest",
    "db-password   Opaque   1   5d3h\nAPI_TOKEN\t2031-01-01T10:00:00Z\n| password | varchar(255) |",
    'secret "db-creds2" not found; password authentication failed for user "app_user1"',
    '[{"name": "DB_PASSWORD"}, {"name": "MODE", "value": "fast01"}]',
    "- name: DB_PASSWORD\n- name: MODE\n  value: fast01",
    'def f(password, value=None): fields = ("password", "password2")',
    "пароль: не указан\n密码错误，请重试",
    'Bearer OAuth2, Bearer realm="api"; the password is AES-256 encrypted',
    "set API_TOKEN before running",
    "def create_user(name, password=None):",
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:8])
def test_a_token_goes_whole_wherever_it_stands(token):
    for around in ("@@", "failed with @@.", '"a\\n@@"', "(@@)"):
        assert redact(around.replace("@@", token)) == around.replace("@@", REDACTION_MARK)


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("secret", ["hunter" + "2x9", f"{noise(14)}.{noise(9, 'b')}", noise(300)])
def test_a_secret_is_known_by_its_place(place, secret):
    text = place.replace("@@", secret, 1)
    safe = redact(text)
    if "ookie" in place:
        assert secret[-6:] not in safe and REDACTION_MARK in safe
    else:
        assert safe == place.replace("@@", REDACTION_MARK, 1)
    assert len(find_secrets(text)) == 1
    assert find_secrets(safe) == []


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("POSTGRES_PASSWORD=@@", "password"),
        ("POSTGRES_PASSWORD: @@", "postgres"),
        ("password: @@", "sword" + "fish"),
        ("passphrase: @@\nuser: me", "purple otter lamp window"),
        ('"password": "@@", "a": 1', 'two \\"odd\\" w0rds'),
        ("amqp://app:@@@queue/a", "p@ss/w0rd#1".replace("/", "!")),
        ("amqp://app:@@@queue/a", "ab/cd+9"),
        ("PASSWORD=@@ run", "a(b9&c!"),
        ("STRIPE_KEY=@@", hashlib.md5(b"a").hexdigest()),
        ("https://@@@example.com/a.git", noise(40)),
    ],
)
def test_awkward_values_go_whole(place, secret):
    assert redact(place.replace("@@", secret, 1)) == place.replace("@@", REDACTION_MARK, 1)


@pytest.mark.parametrize("place", LOOSE_PLACES)
def test_a_generated_value_goes_where_a_word_would_stay(place):
    assert redact(place.replace("@@", noise(32))) == place.replace("@@", REDACTION_MARK)
    assert REDACTION_MARK not in redact(place.replace("@@", "missing"))


def test_colour_codes_do_not_part_a_secret_from_its_name():
    coloured = f'\x1b[34;1m"password"\x1b[0m: \x1b[0;32m"{noise(7)}"\x1b[0m'
    assert redact(coloured) == f'"password": "{REDACTION_MARK}"'


@pytest.mark.parametrize("text", HARMLESS)
def test_references_code_and_prose_survive(text):
    assert redact(text) == text
    assert find_secrets(text) == []


def test_private_keys_go_however_they_are_cut_or_escaped():
    key = pem()
    assert redact(f"a\n{key}\nb") == f"a\n{REDACTION_MARK}\nb"
    assert redact(key.replace("\n", "\r\n")) == REDACTION_MARK
    assert json.loads(redact(json.dumps({"pem": key, "n": 1}))) == {"pem": REDACTION_MARK, "n": 1}
    start = key.rpartition("\n")[0]
    assert redact(f"{start}\nthe log goes on") == f"{REDACTION_MARK}\nthe log goes on"
    assert redact(json.dumps(start)) == f'"{REDACTION_MARK}"'
    assert redact(key.partition("\n")[2]) == REDACTION_MARK


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>b\nc</private> d", "a  d"),
        ("a <PRIVATE>b <private>c</private> d</Private>e", "a e"),
        ("a <private>b\nc", "a "),
        ("a <pri<private>b</private>vate>c", "a "),
        ('a <private reason="mine">b</private>c', "a c"),
        ("a </private> b", "a </private> b"),
    ],
)
def test_private_spans_vanish(text, kept):
    assert redact(text) == kept


def test_findings_name_their_line_and_kind():
    text = f"a\n{TOKENS[0]}\n\npassword: {noise(9)}\n<private>b</private>"
    assert find_secrets(text) == [(2, "GitHub token"), (4, "password"), (5, "private span")]


PIECES = [*"\"'\\ \n=:@;,&$", "<private>", "</private>", "password", "TOKEN", "--token", "mysql -p"]
PIECES += [
    "://",
    "Cookie: ",
    "Bearer ",
    "curl -u ",
    "a login ",
    "secrets set ",
    "密码",
    "value",
    "|",
    REDACTION_MARK,
    "abc",
    noise(20),
    TOKENS[0],
    pem()[:90],
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_redacting_twice_changes_nothing_and_leaves_nothing_to_find(text):
    safe = redact(text)
    assert redact(safe) == safe
    assert find_secrets(safe) == []


@settings(derandomize=True, deadline=None)
@given(st.text(max_size=40), st.sampled_from(TOKENS), st.text(max_size=40))
def test_no_surroundings_hide_a_token(before, token, after):
    assert token[-12:] not in redact(f"{before} {token} {after}")


def test_ordinary_text_compiles_no_pattern():
    script = (
        "import re; from terra_mem.text.redaction import redact; re.purge();"
        "redact('cd web && git status --short'); print(len(re._cache))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0\n"
