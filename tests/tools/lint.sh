#!/bin/sh
# Lints all that is neither Rust nor the web app, with the tools in target/tools.
set -eu
cd "$(dirname "$0")/../.."

probes=crates/cflow-host/probes
plugins=crates/cflow/plugins
python_tools=target/tools/venv/bin
node_modules=$PWD/target/tools/node/node_modules

set -- "$probes/python" action xtask/peers
"$python_tools/ruff" check --no-cache --config tests/tools/ruff.toml "$@" tests/drivers
"$python_tools/ruff" format --no-cache --config tests/tools/ruff.toml --check "$@" tests/drivers
"$python_tools/mypy" --config-file tests/tools/mypy.ini "$@"

NODE_PATH=$node_modules "$node_modules/.bin/eslint" --config tests/tools/eslint.config.cjs \
  "$probes/node" "$plugins" packaging/npm tests/drivers xtask/peers
"$node_modules/.bin/tsc" --strict --allowJs --checkJs --noEmit --target es2022 --module node16 \
  --resolveJsonModule --typeRoots "$node_modules/@types" --types node \
  "$probes"/node/*.cjs "$plugins"/* packaging/npm/*.cjs
"$node_modules/.bin/prettier" --print-width 100 --check \
  "$probes/node" "$plugins" packaging/npm tests/drivers xtask/peers

rubocop --cache false --config tests/tools/rubocop.yml "$probes/ruby"
phpcs --standard=PSR12 --exclude=PSR1.Files.SideEffects "$probes/php"

if command -v shellcheck >/dev/null; then
  shellcheck hooks/*.sh
fi
