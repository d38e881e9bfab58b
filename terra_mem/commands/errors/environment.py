"""Messages about what surrounds a command: permissions, the network, the project's set-up."""

import re

from terra_mem.commands.errors.cause import SANDBOX, ErrorPattern, literal_patterns

PERMISSION = [
    ErrorPattern(
        "permission", "bwrap: ", r"^bwrap: .+", SANDBOX, "the sandbox itself did not start"
    ),
    *literal_patterns(
        "permission", "operation not permitted", "read-only file system", in_tests=True
    ),
    ErrorPattern("permission", "permission denied (publickey"),
    ErrorPattern("permission", "permission denied", r"permission denied(?!: *$)"),
    ErrorPattern("permission", "eacces", r"\bEACCES\b", "permission denied"),
    ErrorPattern("permission", "eperm", r"\bEPERM\b", "operation not permitted"),
    ErrorPattern(
        "permission", "permission to ", r"Permission to \S+ denied", "permission to denied"
    ),
    ErrorPattern("permission", "is not an executable file", name="permission denied"),  # fish
    ErrorPattern("permission", "http 40", r"\b(HTTP 40[13])\b"),
    *literal_patterns(
        "permission",
        "sudo: a password is required",
        "sudo: a terminal is required",
        "is not in the sudoers file",
        "are you root?",
        "requires superuser privilege",
        "must be run as root",
        "access is denied",
        "you don't have write permissions",
        "authentication failed",
        "access denied for user",
        "could not read username",
        "host key verification failed",
        "resource not accessible by",
        "pull access denied",
        "requested access to the resource is denied",
        "401 unauthorized",
        "403 forbidden",
        "bad credentials",
        "sandbox-exec:",
        "sandbox denied",
        "blocked by sandbox",
    ),
]

NETWORK = [
    ErrorPattern("network", "error connecting to", r"(error connecting to [\w.-]+\w)"),
    ErrorPattern("network", "connection refused", in_tests=True),
    ErrorPattern(
        "network", "econnrefused", r"\bECONNREFUSED\b", "connection refused", in_tests=True
    ),
    ErrorPattern(
        "network", " was refused", r"connection to .{1,80} was refused", "connection refused"
    ),
    ErrorPattern("network", "getaddrinfo", r"getaddrinfo (ENOTFOUND|EAI_AGAIN)"),
    ErrorPattern("network", "no such host", r"lookup .{1,120}: no such host"),
    ErrorPattern("network", "i/o timeout", r"dial \w+.{1,120} i/o timeout"),
    ErrorPattern("network", "dns error", r"\bdns error\b"),
    *literal_patterns(
        "network",
        "could not resolve host",
        "couldn't resolve host",
        "could not resolve proxy",
        "temporary failure in name resolution",
        "temporary failure resolving",
        "name or service not known",
        "nodename nor servname provided",
        "unknownhostexception",
        "network is unreachable",
        "no route to host",
        "couldn't connect to server",
        "could not connect to server",
        "failed to connect to",
        "failed to establish a new connection",
        "connection timed out",
        "etimedout",
        "tls handshake timeout",
        "certificate verify failed",
        "ssl certificate problem",
        "certificate signed by unknown authority",
        "unable to get local issuer certificate",
        "self-signed certificate in certificate chain",
        "proxy authentication required",
        "api rate limit exceeded",
        "connect tunnel failed",
        "tunnel connection failed",
        "blocked-by-allowlist",
        "osstatus -26276",
        "unable to connect to the server",
        "pkix path building failed",
        "in offline mode and the artifact",
    ),
]

_PYTHON = (
    "settings are not configured",
    "apps aren't loaded yet",
    "models aren't loaded yet",
    "doesn't declare an explicit app_label",
    "externally-managed-environment",
    "no virtual environment found",
    "ensurepip is not available",
    "attempted relative import with no known parent package",
    "requires a different python",
    "no interpreter found for",
    "pyproject.toml changed significantly",
    "could not find a pyproject.toml",
    "no `pyproject.toml` found",
    "does not appear to be a python project",
    "could not open requirements file",
    "no solution found when resolving",
    "needs to be updated, but `--locked` was provided",
    "run 'conda init' before",
    "has not been properly configured to use 'conda activate'",
    "working outside of application context",
    "could not locate a flask application",
    "target database is not up to date",
    "numpy.dtype size changed",
    "compiled using numpy 1.x",
    "has not been built correctly",
    "from within a source checkout",
    "no display name and no $display",
)
_NODE = (
    "cannot use import statement outside a module",
    "require is not defined in es module scope",
    "err_require_esm",
    "err_unknown_file_extension",
    "err_package_path_not_exported",
    "err_ossl_evp_unsupported",
    "err_pnpm_outdated_lockfile",
    "err_pnpm_no_importer_manifest_found",
    "err_pnpm_adding_to_root",
    "err_pnpm_no_pkg_manifest",
    "err_pnpm_unsupported_engine",
    "err_pnpm_aborted_remove_modules_dir_no_tty",
    "couldn't find the node_modules state file",
    "the lockfile would have been modified by this install",
    "eresolve",
    "lockfile had changes, but lockfile is frozen",
    "can only install packages when your package.json and package-lock.json",
    "can only install with an existing package-lock.json",
    "could not read package.json",
    "could not determine executable to run",
    "this is not the tsc command you are looking for",
    "this project is configured to use",
    'unsupported url type "workspace:"',
    'the engine "node" is incompatible',
    "compiled against a different node.js version",
    "javascript heap out of memory",
    "eslint couldn't find",
    "no workspaces found",
    "no packages matched the filter",
    "no projects matched the filters",
    "did not initialize yet",
    "executable doesn't exist at",
)
_COMPILED = (
    "missing go.sum entry",
    "updates to go.mod needed",
    "go.mod file not found",
    "cannot find main module",
    "does not contain main module",
    "inconsistent vendoring",
    "go.mod requires go",
    "does not match go tool version",
    "build constraints exclude all go files",
    "-race requires cgo",
    "error obtaining vcs status",
    "unsupported version of the configuration",
    "could not find `cargo.toml`",
    "could not determine which binary to run",
    "rustup could not choose a version",
    "requires rustc",
    "may not be used on the stable release channel",
    "failed to run custom build command",
    "believes it's in a workspace when it's not",
    "no library targets found",
    "--locked was passed to prevent this",
    "no main manifest attribute",
    "unable to locate a java runtime",
    "java_home is not set",
    "java_home is set to an invalid directory",
    "java_home environment variable is not defined",
    "unsupportedclassversionerror",
    "unsupported class file major version",
    "invalid target release",
    "invalid source release",
    "no matching toolchains found",
    "does not contain a gradle build",
    "sdk location not found",
    "there is no pom in this directory",
    "no targets specified and no makefile found",
    "does not appear to contain cmakelists.txt",
    "invalid active developer path",
)
_RUBY = (
    "could not locate gemfile",
    "no rakefile found",
    "but your gemfile specified",
    "you have already activated",
    "migrations are pending",
    "activerecord::nodatabaseerror",
)
_GIT = (
    "ignored by one of your .gitignore",
    "not a git repository",
    "please tell me who you are",
    "detected dubious ownership",
    "has no upstream branch",
    "no tracking information for the current branch",
    "need to specify how to reconcile divergent branches",
    "gpg failed to sign the data",
    "failed to write commit object",
    "is already checked out at",
    "is already used by worktree",
    "terminal is dumb, but editor unset",
    "protected branch",
    "projects (classic) is being deprecated",
    "no default remote repository has been set",
    "none of the git remotes configured",
    "you must first push the current branch",
    "missing required scopes",
    "to get started with github cli",
)
_SERVICES = (
    "cannot connect to the docker daemon",
    "failed to connect to the docker api",
    "unable to resolve docker endpoint",
    "cannot connect to podman",
    "no configuration file provided",
    "no matching manifest for",
    "exec format error",
    "the input device is not a tty",
    "could not find a valid docker environment",
    "current-context is not set",
    "unable to locate credentials",
    "sso session associated with this profile has expired",
    "could not automatically determine credentials",
    "backend initialization required",
    "inconsistent dependency lock file",
    "has not been booted with systemd",
    "unable to locate package",
    "no space left on device",
    "too many open files",
    "are not trusted",
    ".envrc is blocked",
)
_HELD_BY_ANOTHER = (
    "index.lock': file exists",
    "parallel golangci-lint is running",
    "error acquiring the state lock",
    "could not get lock",
)
_NO_BRANCH = (
    "ambiguous argument",
    "pathspec",
    "invalid reference",
    "invalid upstream",
    "not a valid object name",
    "couldn't find remote ref",
    "src refspec",
)

SETUP = [
    *literal_patterns(
        "setup", *_PYTHON, *_NODE, *_COMPILED, *_RUBY, *_GIT, *_SERVICES, in_tests=True
    ),
    ErrorPattern("setup", "'ascii' codec", r"Error: ('ascii' codec can't \w+code)", in_tests=True),
    ErrorPattern(
        "setup", "'charmap' codec", r"Error: ('charmap' codec can't \w+code)", in_tests=True
    ),
    *literal_patterns("setup", *_HELD_BY_ANOTHER, is_one_off=True),
    # Test suites print these of their own fixtures.
    *literal_patterns(
        "setup",
        "no configured push destination",
        "does not appear to be a git repository",
        "no such container",
    ),
    # Any other missing branch is a slip, but this one is guessed anew in every session.
    *(
        ErrorPattern(
            "setup",
            keyword,
            rf"^(?:fatal|error): {keyword}:? '?((?:origin/)?{branch}(?:\.\.[^\s']*)?)(?:[' ]|$)",
            f"no branch {branch}",
        )
        for keyword in _NO_BRANCH
        for branch in ("main", "master")
    ),
    *(
        ErrorPattern(
            "setup",
            keyword,
            rf"^\S+: \d+: {re.escape(keyword)}",
            "bash script",
            "sh is not bash here",
        )
        for keyword in ('syntax error: "(" unexpected', "bad substitution", "[[: not found")
    ),
    ErrorPattern("setup", "address already in use"),
    ErrorPattern("setup", "eaddrinuse", name="address already in use"),
    ErrorPattern("setup", "port is already allocated", in_tests=True),
    ErrorPattern("setup", "is not running", r'^(service "[\w.-]+" is not running)'),  # Compose
    ErrorPattern("setup", "release version", r"error: (release version \d+ not supported)"),
    ErrorPattern(
        "setup",
        "cannot execute: required file not found",
        hint="its #! line names a missing interpreter, or ends in CRLF",
    ),
    ErrorPattern(
        "setup", "key not found", r'key not found: "(?-i:([A-Z][A-Z\d]*_[A-Z\d_]+))"'
    ),  # Ruby
    ErrorPattern("setup", "/dev/tty", r"/dev/tty: (device not configured|no such device)"),
    ErrorPattern(
        "setup", "no matching distribution", r"(No matching distribution found for [\w.-]+)"
    ),
    ErrorPattern(
        "setup",
        "cannot import name",
        r"(cannot import name '\w+' from '(?:collections|typing|distutils)[\w.]*')",
    ),
    ErrorPattern(
        "setup",
        "does not exist",
        r"(?:FATAL|Error): +((?:database|role) \"[^\"]+\" does not exist)",
    ),
    ErrorPattern("setup", "keyerror", r"^KeyError: '(?-i:([A-Z][A-Z\d]*_[A-Z\d_]+))'$"),
    ErrorPattern("setup", "unbound variable", r"\b(\w+): unbound variable"),
]

# The last resort, for tools not listed above: a line that is an error and speaks of set-up.
_VARIABLE = r"(?-i:\$?\b([A-Z][A-Z\d]*_[A-Z\d_]+)\b)"
_ERROR = r"^(?:\W{0,4}|[\w.-]{1,30}:? )(?:[\w.]*(?:error|exception)|err!?|fatal|panic)\b\]?:? "
UNLISTED = [
    *(
        ErrorPattern("setup", keyword, rf"{_VARIABLE}.{{0,30}} {keyword}")
        for keyword in ("not set", "must be set", "is required", "is missing", "is unset")
    ),
    ErrorPattern(
        "setup",
        "missing ",
        rf"Missing (?:required )?(?:env(?:ironment)? ?(?:var(?:iable)?s?)?:? )?['\"]?{_VARIABLE}",
    ),
    ErrorPattern(
        "setup", "environment variable", rf"environment variable (?:not found: )?['\"`]?{_VARIABLE}"
    ),
    ErrorPattern(
        "setup", "environment variable", rf"\bset (?:the )?{_VARIABLE} environment variable"
    ),
    ErrorPattern("setup", "improperlyconfigured", r"^[\w.]*ImproperlyConfigured: (.+)"),
    *(
        ErrorPattern("setup", keyword, rf"{_ERROR}(.*{keyword}.*)")
        for keyword in (
            "not installed",
            "not configured",
            "not initialized",
            "not initialised",
            "not logged in",
            "not authenticated",
            "not running",
            "not on path",
            "in your path",
            "no longer supported",
            "is deprecated",
            "has been removed",
            "please run",
            "please install",
            "you must provide",
            "did you forget to",
            "must be run",
            "or newer",
            "or higher",
            "or later",
            "version mismatch",
            "out of date",
            "out of sync",
            "has expired",
            "config file",
            "configuration file",
        )
    ),
    ErrorPattern("setup", " first", rf"{_ERROR}(.*\brun\b.{{1,80}} first\b.*)"),
]
