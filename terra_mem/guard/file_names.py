"""What a file's name says about its worth."""

import os
import re
from fnmatch import translate
from functools import cache

from terra_mem.guard.known_names import KNOWN
from terra_mem.store.project import is_within

# Made by a tool wherever they are found.
_CACHES = (
    "node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .venv "
    ".eggs *.egg-info .ipynb_checkpoints .next .nuxt .svelte-kit .turbo .parcel-cache .vite "
    ".angular .docusaurus .expo .dart_tool .terraform .terragrunt-cache .sass-cache .eslintcache "
    ".nyc_output .cache .ds_store thumbs.db *.pyc *.pyo *.py[[]co] *.tsbuildinfo deriveddata"
)
_LEFTOVERS = "tmp temp .tmp cache nohup.out *.log *.tmp *.pid *.sock"
# Made by a tool when they are found in a project and git does not track them.
_OUTPUT = (
    "build _build dist out target obj venv coverage htmlcov .coverage .coverage.* coverage.* "
    "lcov.info junit*.xml test-results playwright-report storybook-static _site .gradle .output "
    "cmake-build-* cmakefiles cmakecache.txt pods logs "
    "*.log.[0-9]* *.o *.a *.so *.class *.orig *.rej *.swp ?*~ *.prof "
    "package-lock.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb"
)
# Made by a tool when git ignores them. Whatever else it ignores may be someone's data.
_IGNORED_OUTPUT = (
    "bin lib libs vendor deps gen generated __generated__ *.generated.* *.gen.* *_gen.* *_pb2* "
    "*.pb.* env site public esm cjs debug release .build build-* dist-* *-build *-dist "
    "bazel-* zig-out *cache* .vercel .netlify .wrangler .serverless .astro .vs .bundle .yarn "
    "bower_components elm-stuff .stack-work cdk.out .aws-sam staticfiles *-report *-reports log "
    "*.exe *.dll *.dylib *.wasm *.jar *.war *.whl *.egg *.apk *.ipa *.tgz *.map *.js *.d.ts *.css "
    ".pnp.* *.lock *.out *.test *.aux *.toc *.mo *.bak tags compile_commands.json"
)
# Ignored by git because they are private or large, not because they can be made again.
_IRREPLACEABLE = (
    ".env .env.* *.env .envrc *.db *.sqlite *.sqlite3 *.pem *.key *.tfstate *.tfvars *.dump "
    "data uploads backup backups secrets"
)
_HOME_CACHES = (
    ".cache .npm .pnpm-store .yarn/cache .bun/install/cache .gradle/caches .m2/repository "
    ".cargo/registry .cargo/git go/pkg .nuget/packages .ivy2/cache .composer/cache .node-gyp "
    ".local/share/pnpm/store .local/share/virtualenvs .local/share/Trash .Trash Library/Caches "
    "Library/Developer/Xcode/DerivedData .kube/cache .terraform.d/plugin-cache tmp "
    ".gradle/daemon .gradle/wrapper .cocoapods/repos .cpanm .sbt/boot Library/Logs "
    "Library/pnpm/store .rustup/downloads .rustup/tmp"
)
_SYSTEM_CACHES = ("/var/cache", "/var/lib/apt/lists")
_HOME_SETTINGS = " ".join(KNOWN["protected"]["home"])
_SYSTEM_SETTINGS = " ".join(KNOWN["protected"]["system"])
_DISKS = (
    "/dev/sd* /dev/hd* /dev/vd* /dev/xvd* /dev/nvme* /dev/mmcblk* /dev/disk* /dev/rdisk* /dev/md* "
    "/dev/dm-* /dev/mapper/* /dev/*vg*/* /dev/nbd* /dev/root /dev/mem /dev/ada* /dev/da[0-9]*"
)
SYSTEM_FOLDERS = (
    *("/bin", "/boot", "/dev", "/etc", "/lib", "/lib64", "/proc", "/sbin", "/sys", "/usr"),
    *("/System", "/Library", "/Applications", "/private/etc"),
)


def is_cache(path: str) -> bool:
    return any(_matches_any(name, _CACHES) for name in path.split("/"))


def is_temp_file(path: str) -> bool:
    return is_cache(path) or any(_matches_any(name, _LEFTOVERS) for name in path.split("/"))


def is_build_output(relative: str) -> bool:
    return is_temp_file(relative) or any(
        _matches_any(name, _OUTPUT) for name in relative.split("/")
    )


def is_ignored_output(path: str, top: str) -> bool:
    """Of a path that git ignores: by its name, by a tool's mark in it, or as a built program."""
    if any(_matches_any(name, _IGNORED_OUTPUT) for name in path[len(top) :].split("/")):
        return True
    marks = ("CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt", "build.ninja")
    if os.path.islink(path) or any(os.path.exists(f"{path}/{mark}") for mark in marks):
        return True
    return os.path.isfile(path) and "." not in os.path.basename(path) and os.access(path, os.X_OK)


def is_irreplaceable(path: str) -> bool:
    return _matches_any(os.path.basename(path), _IRREPLACEABLE)


def is_database(path: str) -> bool:
    return _matches_any(os.path.basename(path), "*.db *.sqlite *.sqlite3")


def is_disk_image(path: str) -> bool:
    """Of a disk, or a file that is only filled to take up room."""
    return _matches_any(os.path.basename(path), "*.img *.bin *.iso *.raw swap* test*")


def is_download_or_backup(path: str) -> bool:
    """By its name, a download, a copy or a note to a program."""
    return _matches_any(
        os.path.basename(path), "*.tar.* *.tgz *.zip *.deb *.bak *.old *.lock *.flag debug*"
    )


def is_runtime_file(path: str) -> bool:
    """Left by a program that was running, wherever it lies."""
    return _matches_any(
        os.path.basename(path), "*.pid *.sock *.lock lock lock-* *.tmp *.swp .zcompdump*"
    )


def is_shared_cache(path: str, home: str) -> bool:
    folders = (*_SYSTEM_CACHES, *(f"{home}/{name}" for name in _HOME_CACHES.split()))
    if any(is_within(path, folder) for folder in folders):
        return True
    hidden = path.removeprefix(f"{home}/") if path.startswith(f"{home}/.") else ""
    return any(_matches_any(name, "*cache caches") for name in hidden.split("/"))


def is_critical_config(path: str, home: str) -> bool:
    in_home = _matches_any(path.removeprefix(home + "/"), _HOME_SETTINGS)
    return in_home or _matches_any(path.removeprefix("/private"), _SYSTEM_SETTINGS)


def is_disk_device(path: str) -> bool:
    return _matches_any(path, _DISKS)


def _matches_any(name: str, patterns: str) -> bool:
    return _compile_globs(patterns).match(name) is not None


@cache
def _compile_globs(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns.split())), re.IGNORECASE)
