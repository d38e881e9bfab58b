"""The words that name a program or a subcommand in a sentence.

The classifier's weights were fitted on them, so a change needs a refit: see `training/README.md`.
"""

# Programs whose names mean nothing else.
TOOLS = frozenset(
    """npm npx pnpm pnpx yarn bun bunx deno node nvm fnm volta tsc tsx ts-node eslint biome
    oxlint jest vitest mocha playwright cypress webpack vite esbuild turbo nx lerna pip pip3 pipx
    pipenv uv uvx pdm conda mamba micromamba virtualenv venv pyenv python python2 python3 pytest
    unittest tox nox ruff flake8 pylint isort autopep8 yapf mypy pyright cargo rustc rustfmt
    clippy nextest gofmt gofumpt goimports golint golangci-lint gotestsum mvn mvnw maven gradle
    gradlew sbt bazel bazelisk cmake gcc g++ clang rspec rubocop rbenv rvm phpunit dotnet docker
    docker-compose podman nerdctl colima kubectl kustomize minikube terraform tofu opentofu
    terragrunt pulumi ansible gcloud gsutil gh glab git jj hg svn grep egrep rg ripgrep ag ack fd
    sed awk perl jq yq curl wget httpie rsync scp sudo apt apt-get yum dnf brew homebrew nix mise
    asdf direnv bash zsh sh vim nano tmux psql pgcli sqlite3 rm ls eza xcodebuild cocoapods
    alembic prisma systemctl pkill killall
    """.split()  # noqa: SIM905
)
# Programs whose names are also words: they count only where a program is expected.
WORDLIKE_TOOLS = frozenset(
    """make just task go black prettier poetry hatch rye find cat bat helm bundle composer rake
    mix ninja fish trash pod
    """.split()  # noqa: SIM905
)
SUBCOMMANDS = frozenset(
    """install i ci add remove uninstall run exec test build check format fmt lint sync compose
    push pull fetch merge rebase stash checkout switch restore reset commit clean apply plan
    destroy publish deploy dev start get vet pip nextest clippy up down update upgrade migrate
    generate db freeze venv mod tidy dlx x prune system pr api grep mv rm
    """.split()  # noqa: SIM905
)
