# shellcheck shell=bash
# The states from which `cargo xtask check-params` makes its calls, and what cases run afterwards.
#
# A state is a function that runs in an empty project. What it leaves in ../facts, as JSON, a case
# can use in its arguments: `$run/runId` is the field `runId` of ../facts/run.

card='"goal": "Correct prices", "quote": "Fix the price", "userMessages": ["Fix the price"],
  "scope": ["discount.sh"], "verify": {"cmd": "sh check.sh"}'

# Runs a command that may be refused, and keeps its answer as the fact $1.
fact() {
  mkdir -p ../facts
  cflow-cli "${@:2}" --json >"../facts/$1" || [ $? != 2 ]
}

await() {
  for _ in $(seq 1200); do
    if eval "$1"; then return; fi
    sleep 0.05
  done
  return 1
}

# A repository with a bug and a red check, which counts its runs in ~/checks.
project() {
  # shellcheck disable=SC2016
  echo 'echo $(($1 - $2))' >discount.sh
  # shellcheck disable=SC2016
  echo 'echo x >> "$HOME/checks"; [ "$(sh discount.sh 200 10)" = 180 ]' >check.sh
  echo 'verify = "sh check.sh"' >cflow.toml
  printf 'caf\351 au lait\n' >menu.txt
  mkdir -p ../elsewhere/below
  git init -q . && git add -A && git commit -qm base
}

# The same, with a git remote and a flow whose step can go to a worker.
remote() {
  project
  git init -q --bare ../shop.git && git remote add origin ../shop.git
  echo 'steps: [{ id: say, run: echo hello }]' >../say.yaml
}

# A home in which the HTTP server cannot keep its token, so that it ends at once.
unusable_token() {
  mkdir -p ~/.cflow/mcp-token
}

fix() {
  # shellcheck disable=SC2016
  echo 'echo $(($1 * (100 - $2) / 100))' >discount.sh
}

# A task in the default session with a proved fix, and a claim for another dispatch.
proved() {
  project
  cflow-cli flow_start "{$card}"
  fix
  cflow-cli flow_run_verify
  cflow-cli check
  cflow-cli flow_claim
  fact checkpoint audit checkpoint
  cflow-cli audit export ../export
  cflow-cli audit evidence >../evidence.json
  sed 's/sh check.sh/sh other.sh/g' ../evidence.json >../other.json
  rm ~/checks
}

# The receipt of a committed fix, and a copy that was edited. The branch `stricter` has another policy.
receipt() {
  project
  git checkout -qb stricter && echo 'timeout = "1m"' >>cflow.toml && git commit -qam stricter
  git checkout -q - && fix && git commit -qam fix
  cflow-cli check --base HEAD^ --write receipt=../receipt.json
  sed 's/"outcome": *"pass"/"outcome": "hold"/' ../receipt.json >../edited.json
}

# One session with a passed task in the worktree ../first, and a newer task here.
two_trees() {
  project
  git worktree add -q ../first -b first
  cflow-cli flow_start "{$card, \"cwd\": \"../first\"}"
  (cd ../first && fix)
  cflow-cli flow_finish
  cflow-cli flow_start "{$card}"
}

# A task that is held for a file outside its scope.
held() {
  project
  cflow-cli flow_start "{$card}"
  fix
  echo stray >stray.txt
  fact finish flow_finish
}

undone() {
  held
  cflow-cli undo --yes
}

# The agent $1 has one answer, and logs its prompts in ~/$1.log.
agent() {
  mkdir -p ~/.config/cflow/agents.d
  cat >~/"$1.json" <<END
{"log": "$HOME/$1.log", "turns": [
  {"when": "Draft a flow", "do": [{"say": "{\"flowName\": \"F\", \"stages\": [{\"name\": \"Read\", \"does\": \"Read it\"}]}"}]},
  {"when": "Answer the user's", "do": [{"say": "{\"message\": \"It greets.\", \"intent\": \"answer\"}"}]},
  {"do": [{"say": "{}"}]}]}
END
  cat >~/".config/cflow/agents.d/$1.json" <<END
{"schemaVersion": 1, "id": "$1", "name": "$1", "backend": "acp", "command": "python3",
 "args": ["$REPOSITORY/tests/drivers/acp_agent.py", "$HOME/$1.json"], "statePaths": ["$HOME"]}
END
}

flow() {
  echo "{name: $1, steps: [$2]}" >"../$1.yaml"
}

# Two agents, two resource profiles, and published flows: `echo` twice, with a run, and `other`.
workspace() {
  project
  agent usual
  agent second
  cflow-cli agents default usual
  flow echo '{id: say, run: cat, effects: []}'
  flow other '{id: one, value: 1}'
  flow broken '{id: a, needs: [absent], value: 1}'
  flow think '{id: ponder, agent: default, does: Ponder it.}'
  flow write '{id: note, run: touch noted}'
  fact run flow run ../echo.yaml
  cflow-cli flow publish ../echo.yaml
  cflow-cli flow publish ../echo.yaml
  cflow-cli flow run ../other.yaml
  cflow-cli flow publish ../other.yaml
  cflow-cli flow export echo --format json >../facts/echo
  cflow-cli flow export other --format json >../facts/other
  for id in staging live spare; do
    echo "{id: $id, bindings: []}" >"../$id.yaml"
  done
  cflow-cli flow resources add ../staging.yaml
  cflow-cli flow resources add ../live.yaml
  echo '{"line": "first"}' >../one.jsonl
}

# The same, with a run of a flow that runs `other` as a step.
nested() {
  workspace
  flow outer '{id: inside, flow: other}'
  fact outer flow run ../outer.yaml
}

# A run in which two steps wait for a person.
waiting() {
  project
  flow ask '{id: a, approval: Go?}, {id: b, needs: [], approval: Sure?}'
  fact run flow run ../ask.yaml
}

# A run whose gated step is held for a person.
gated() {
  project
  flow gated '{id: work, run: "echo echo 180 > discount.sh; echo >> cflow.toml", gate: {scope: [discount.sh, cflow.toml]}}'
  fact run flow run ../gated.yaml
}

# Starts `cflow-cli flow run $@`, and kills it once a step has written ../starts.
crash() {
  cflow-cli flow run "$@" &
  await '[ -s ../starts ]'
  kill -9 $!
  touch ../go
  fact runs runs list
}

# A run that needs reconciliation.
interrupted() {
  project
  flow risky '{id: write, run: "echo x >> ../starts; until [ -e ../go ]; do sleep 0.05; done; echo again"}'
  crash ../risky.yaml
  fact resumed runs resume
}

# A run that died after its step had printed a line.
printing() {
  project
  flow loud '{id: loud, run: "echo halfway; until grep -rqs halfway .cflow/tmp; do sleep 0.05; done; echo x >> ../starts; sleep 60"}'
  crash ../loud.yaml
}

# A batch that died in its first run. Each run waits a little for another, and says if it met one.
batch() {
  project
  cat >../meet.sh <<'END'
echo x >> ../starts
until [ -e ../go ]; do sleep 0.05; done
mkdir ../inside || { echo together > ../met; exit; }
[ -e ../waited ] || for _ in $(seq 100); do [ -e ../met ] || sleep 0.05; done
touch ../waited
rmdir ../inside
END
  flow meet '{id: meet, run: sh ../meet.sh, effects: []}'
  printf '{}\n{}\n' >../two.jsonl
  crash ../meet.yaml --each ../two.jsonl
  rm -rf ../inside ../waited
}

# The same batch, of which the server does not take up the first run by itself.
queued() {
  batch
  rm ~/.cflow/run-signature
}

# Prints the events of the newest run, once it no longer runs.
last_run() {
  await '! cflow-cli runs list --json | grep -Eq "\"status\": \"(running|queued)\""'
  id=$(cflow-cli runs list --json | sed -n 's/.*"runId": "\(.*\)".*/\1/p' | head -1)
  cflow-cli runs show "$id" --events --json || true
}

records() {
  cflow-cli audit show --json
}

prompts() {
  tail -v -n +1 ~/*.log
}

await_event() {
  await "last_run | grep -qF $1"
  last_run
}
