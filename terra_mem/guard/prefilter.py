"""Tell from its words alone that a command cannot match a rule, which is true of most.

Saying "may match" costs a few milliseconds; wrongly saying "cannot" is a hole. The tests hold
these lists against every rule and every case.
"""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from terra_mem.commands.invocation import Invocation


def _word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# A program is known by the first run of letters and digits in its name: `redis` for redis-cli.
_ALWAYS = _word_set(
    "rm grm unlink shred srm rimraf del trash truncate dd dcfldd rsync mv chmod chown chgrp "
    "setfacl crontab userdel deluser restic borg tmutil velero mkfs mke2fs mkswap mkdosfs mkntfs "
    "newfs wipefs blkdiscard parted sgdisk sfdisk fdisk gdisk cfdisk diskutil nvme hdparm "
    "cryptsetup mdadm badblocks lvremove vgremove pvremove lvreduce pvcreate lvm zfs zpool btrfs "
    "bfg dropdb dropuser pg mysqladmin redis valkey keydb iredis etcdctl memcflush memflush mongo "
    "mongosh mongorestore mongoimport kafka rabbitmqctl nodetool kubectl oc kubeadm helm terraform "
    "tofu terragrunt pulumi aws gcloud gsutil az azcopy s3cmd s5cmd rclone bq cbt firebase heroku "
    "rails rake artisan prisma sequelize typeorm mikro knex drizzle alembic flyway liquibase "
    "supabase drush terra shx zip psql pgcli mysql mysqlsh mariadb mycli sqlite sqlite3 litecli "
    "duckdb sqlcmd clickhouse cockroach cqlsh snowsql snow usql sqlplus trino presto spark beeline "
    "hive cypher kubecolor crictl convex hasura ddrescue nwipe chattr dolt sqitch phinx yii "
    "helm3 opentofu"
)
_VERBS = _word_set(
    "delete del destroy remove rm rmi rb prune purge drop dropall down reset truncate terminate "
    "uninstall undefine wipe clean empty fresh refresh disable leave nuke update stop mirror"
)
# Of a tool that no rule knows, a verb and its object tell. Objects are in the singular.
DESTROY_VERBS = _word_set("delete destroy terminate drop wipe nuke")
RESET_VERBS = _word_set("reset truncate purge fresh")
DATA_NOUNS = _word_set("db database schema keyspace table bucket migrate")
RESOURCE_NOUNS = _word_set(
    "cluster instance server vm droplet volume disk stack app site project deployment namespace "
    "infra infrastructure model catalog warehouse collection topic backup snapshot"
)
_CODE = _word_set(
    "drop truncate delete update deletemany rimraf emptydir rmtree remove removedirs unlink "
    "unlinksync rmsync rmdir rmdirsync removesync emptydirsync flushall flushdb dropdatabase "
    "destroy rm rd terra"
)
_GIT = _word_set(
    "reset checkout restore switch clean push drop clear branch worktree reflog prune filter "
    "deinit ref rm apply mv"
)
_TASKS = _word_set("reset drop wipe fresh unpublish flywayclean flyway liquibase dropall")
_WITH = {
    **dict.fromkeys(("git", "hub"), _GIT),
    "remove": _word_set("item"),
    **dict.fromkeys(("hg", "svn"), _word_set("purge clean revert update up cleanup")),
    "cmd": _word_set("rd rmdir del"),
    "osascript": _CODE,
    "tf": _word_set("destroy down rm delete force"),
    **dict.fromkeys(("ysqlsh", "vsql", "mssql", "impala", "isql", "db2"), _CODE),
    "netlify": _word_set("delete deletesite"),
    "planetscale": _word_set("delete"),
    "payload": _TASKS | _word_set("refresh"),
    "install": _word_set("null"),
    "tar": _word_set("remove"),
    "nc": _word_set("flush flushall flushdb"),
    **dict.fromkeys(("find", "gfind"), _word_set("delete")),
    **dict.fromkeys(_word_set("curl http https xh gh"), _word_set("delete xdelete sync 8123")),
    "console": _word_set("doctrine d"),
    "k": _word_set("delete drain prune force scale"),
    **dict.fromkeys(("manage", "django"), _CODE | _word_set("flush reset zero sqlflush")),
    "flask": _CODE | _word_set("downgrade"),
    "mix": _word_set("ecto ash"),
    **dict.fromkeys(
        _word_set("npm pnpm yarn make just task composer mvn mvnw gradle gradlew"), _TASKS
    ),
    "bun": _TASKS | _CODE,
    **dict.fromkeys(
        _word_set(
            "python python2 python3 pypy3 node nodejs deno tsx ruby perl php lua rscript julia "
            "elixir"
        ),
        _CODE,
    ),
    **dict.fromkeys(
        _word_set(
            "docker podman nerdctl finch minikube colima limactl multipass lxc incus kind k3d "
            "vagrant virsh helmfile argocd flux istioctl skaffold kapp cdktf terraspace cdk "
            "serverless sls sst sam azd eksctl kops copilot amplify eb nomad mc cloud fly flyctl "
            "vercel vc ntl railway render wrangler pscale neon neonctl turso atlas doctl "
            "hcloud linode vultr scw civo oci openstack ibmcloud cf dokku glab consul rpk nats "
            "celery influx vault ace dotnet diesel sqlx sea dbmate goose migrate wp airflow ddev "
            "lando b2 buildah talosctl clusterctl kamal soda buffalo db graphile"
        ),
        _VERBS,
    ),
}
_LAUNCHERS = _word_set(
    "uv pip pip3 pipx cargo microk8s k3s k0s sail symfony spring export gio awk gawk"
)
# Any program can write to these.
_PLACES = _word_set(
    "etc boot proc ssh bashrc zshrc bash profile zprofile gitconfig credentials kube memory claude "
    "codex gemini cursor"
)
_WRITERS = _word_set(
    "tee cp install ln sed perl touch sponge pv tar python python3 node ruby yq curl wget"
)
_SHELLS = _word_set(
    "sh bash zsh dash ksh ash fish csh tcsh mksh source eval xargs parallel ssh su sudo at batch "
    "tmux expect ansible"
)
_PARTING = bytes(byte if chr(byte).isalnum() else 32 for byte in range(256))
_DISCARDED = ("2>&1", ">&2", ">/dev/null", "> /dev/null")
_EMPTYING = r"(?:^|[;&|(){}\n:]|\b(?:true|do|then|else|echo|printf|-n|-c))[ \t]{0,9}\d?>"


def may_match(command: str, programs: frozenset[str] = frozenset()) -> bool:
    """`programs` are those that the user's own rules name."""
    text = normalise_command(command)
    words = _words(text)
    if _has_dangerous_words(text, words, programs):
        return True
    # Expansion, or text that is run as a script, can spell a word that the line does not.
    composes = "$" in text or "`" in text or ("{" in text and "," in text)
    return composes or not words.isdisjoint(_SHELLS) or "/dev/stdin" in text or "printf" in words


def invocation_may_match(call: "Invocation", programs: frozenset[str] = frozenset()) -> bool:
    """The same question of one program that would run, whose words are now known."""
    name = program_key(call.program)
    if any(redirect.writes for redirect in call.redirects) or name in _WRITERS:
        targets = " ".join(f"> {r.target}" for r in call.redirects if r.writes)
        text = normalise_command(f"{' '.join(call.words)} {targets} {call.cwd.partition('/.')[2]}")
        if _may_write_protected_path(text, _words(text)):
            return True
    if any(variable.startswith("TERRA_MEM") for variable, _ in call.assignments):
        return True
    if not (name in _ALWAYS or name in _WITH or name in _LAUNCHERS or name in programs):
        return _has_destructive_phrase(_words(normalise_command(" ".join(call.args[:12]))))
    attached = [arg[2:] for arg in call.args if arg.startswith("-")]  # the value of `-eCODE`
    text = normalise_command(" ".join((*call.words, *attached, call.stdin or "")))
    return _has_dangerous_words(text, _words(text), programs)


def is_known_program(program: str) -> bool:
    """Whether the built-in rules are about this program, or about what it launches."""
    name = program_key(program)
    return name in _ALWAYS or name in _WITH or name in _LAUNCHERS or name in _SHELLS


def has_dangerous_words(command: str) -> bool:
    text = normalise_command(command)
    return _has_dangerous_words(text, _words(text), frozenset())


def program_key(program: str) -> str:
    found = re.search(r"[a-z0-9]+", program.lower())
    return found[0] if found else ""


def normalise_command(command: str) -> str:
    """In lower case and without quoting, so that `r''m` and `\\rm` are both rm."""
    text = command.replace("\\\r\n", "").replace("\\\n", "").lower()
    unquoted = text.replace("\\", "").replace("'", "").replace('"', "")
    # Inside code or SQL a quote or `\n` parts two words instead of joining them.
    parted = text.replace("\\n", " ").replace("\\t", " ")
    return unquoted if unquoted == text else f"{unquoted}\n{parted}"


def _words(text: str) -> set[str]:
    """Its runs of letters and digits. On a megabyte this is far quicker than a regex."""
    return set(text.encode("ascii", "replace").translate(_PARTING).decode().split())


def _has_dangerous_words(text: str, words: set[str], programs: frozenset[str]) -> bool:
    if not (words.isdisjoint(_ALWAYS) and words.isdisjoint(programs)):
        return True
    if any(not words.isdisjoint(_WITH[name]) for name in words & _WITH.keys()):
        return True
    return _has_destructive_phrase(words) or _may_write_protected_path(text, words)


def _has_destructive_phrase(words: set[str]) -> bool:
    if words.isdisjoint(DESTROY_VERBS) and words.isdisjoint(RESET_VERBS):
        return False
    objects = {word.removesuffix("s") for word in words}
    return not (objects.isdisjoint(DATA_NOUNS) and objects.isdisjoint(RESOURCE_NOUNS))


def _may_write_protected_path(text: str, words: set[str]) -> bool:
    for discarded in _DISCARDED:
        text = text.replace(discarded, "")
    if ">" not in text and words.isdisjoint(_WRITERS):
        return False
    if words & _PLACES or "/dev" in text or ".git/" in text or "terra" in words:
        return True
    return ">" in text and re.search(_EMPTYING, text) is not None
