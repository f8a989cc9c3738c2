# shellcheck shell=sh
# Shared by the scripts in bin/, which set $probes to this folder before sourcing it.
# sh has no local variables, and assigning to an inherited one would change it for the
# tests too, so no name here is one that an environment is likely to hold.

TAB_CHAR='	'
NEWLINE_CHAR='
'

# Whether to stay out of the way: cflow is not listening, or a test started this process.
is_passive() {
  [ -n "${CFLOW_OBSERVED-}" ] || [ ! -d "${CFLOW_RUN:-/nonexistent}/reports" ]
}

# The environment entries that dash drops because their names are not identifiers, such as
# cargo's CARGO_BIN_EXE_my-tool. Where there is no /proc, sh is bash, which keeps them.
dropped_entries() {
  [ -r "/proc/$$/environ" ] || return 0
  LC_ALL=C command -p tr '\n\000' '\001\n' <"/proc/$$/environ" |
    LC_ALL=C command -p grep -v -e '^[A-Za-z_][A-Za-z0-9_]*=' -e '^-' -e '^[^=]*$' \
      -e "$(printf '\001')"
}

# exec_intact COMMAND...: exec, with the environment that this script was given.
exec_intact() {
  restored_entries=$(dropped_entries)
  [ -n "$restored_entries" ] || exec "$@"
  set -f
  IFS=$NEWLINE_CHAR
  # shellcheck disable=SC2086 # One entry a line.
  exec /usr/bin/env $restored_entries "$@"
}

# was_relayed NAME ARG...: whether a version manager's shim has sent this very call back.
# Shims search PATH again and exec what they find, which keeps the pid.
was_relayed() {
  relay_call="$*"
  relay_call="$$ $1 ${#relay_call}"
  [ "${CFLOW_RELAYED_CALL-}" = "$relay_call" ]
}

# exec_next NAME ARG...: exec the next program called NAME on PATH that is not a probe.
exec_next() {
  was_relayed "$@" || CFLOW_RELAYED_TO=:
  relay_name=$1
  shift
  relay_path=${PATH-}:
  while [ -n "$relay_path" ]; do
    relay_folder=${relay_path%%:*}
    relay_path=${relay_path#*:}
    relay_target=${relay_folder:-.}/$relay_name
    if [ ! -f "$relay_target" ] || [ ! -x "$relay_target" ] ||
      [ -e "$relay_folder/cflow-libtest" ]; then
      continue
    fi
    case $CFLOW_RELAYED_TO in *":$relay_target:"*) continue ;; esac
    export CFLOW_RELAYED_CALL="$relay_call" CFLOW_RELAYED_TO="$CFLOW_RELAYED_TO$relay_target:"
    exec_intact "$relay_target" "$@"
  done
  printf '%s: command not found\n' "$relay_name" >&2
  exit 127
}

# run_next NAME ARG...: exec_next in a new shell, as a subshell does not know its own pid.
run_next() {
  # shellcheck disable=SC2016,SC2154
  (exec_intact /bin/sh -c '. "$0" && exec_next "$@"' "$probes/lib.sh" "$@")
}

# exit_like STATUS: end as the program did that sh gave this status for.
exit_like() {
  case $1 in
    129 | 130 | 131 | 132 | 133 | 134 | 135 | 136 | 137 | 138 | 139 | 143)
      kill -s "$(kill -l "$1")" "$$"
      ;;
  esac
  exit "$1"
}

# begin_report RUNNER: start this process's file of events.
begin_report() {
  report_file=$CFLOW_RUN/reports/$1-$$
  while [ -e "$report_file.tsv" ]; do report_file=$report_file+; done
  report_file=$report_file.tsv
  emit runner "$1"
}

# emit FIELD...: write one event.
emit() {
  event_line=$1
  shift
  for event_field; do
    replace_all "$event_field" "$TAB_CHAR" ' '
    event_line=$event_line$TAB_CHAR$replaced_text
  done
  printf '%s\n' "$event_line" >>"$report_file"
}

# replace_all TEXT OLD NEW: sets $replaced_text, which saves a fork for each event.
replace_all() {
  replaced_text=
  unreplaced_text=$1
  while :; do
    case $unreplaced_text in *"$2"*) ;; *) break ;; esac
    replaced_text=$replaced_text${unreplaced_text%%"$2"*}$3
    unreplaced_text=${unreplaced_text#*"$2"}
  done
  replaced_text=$replaced_text$unreplaced_text
}

# Prints the path of a folder from the root of the tree, or its real path if it is outside.
suite_of_folder() {
  real_folder=$(CDPATH='' cd -P -- "$1" 2>/dev/null && pwd -P) || real_folder=$1
  [ "$real_folder" != "$CFLOW_ROOT" ] || real_folder=.
  printf '%s\n' "${real_folder#"$CFLOW_ROOT"/}"
}

# Prints the path of a file from the root of the tree.
suite_of_file() {
  file_suite=$(suite_of_folder "$(dirname -- "$1")")/${1##*/}
  printf '%s\n' "${file_suite#./}"
}

# skipped_in SUITE: prints the names of its tests that need not run.
skipped_in() {
  [ -f "$CFLOW_RUN/skip" ] || return 0
  CFLOW_SUITE=$1 LC_ALL=C awk -F "$TAB_CHAR" \
    '$1 == ENVIRON["CFLOW_SUITE"] { print $2 }' "$CFLOW_RUN/skip"
}

# fits_command_line TEXT: whether every system takes this much, even as one argument.
fits_command_line() {
  [ "${#1}" -lt 100000 ]
}

END_OF_LOG="cflow-end-of-log-$$"

# follow_log READER COMMAND...: runs COMMAND while READER takes, with read_log, what it
# writes to the FIFO $log_fifo or to descriptor 9. Returns the status of COMMAND.
follow_log() {
  log_reader=$1
  shift
  log_fifo=$CFLOW_RUN/log-$$
  rm -f "$log_fifo"
  mkfifo "$log_fifo" || return
  "$log_reader" <"$log_fifo" &
  {
    ("$@")
    logged_status=$?
    # End of file would never come if a test left a child running.
    printf '%s %s\n' "$END_OF_LOG" "$logged_status" >&9
  } 9>"$log_fifo"
  wait "$!"
  rm -f "$log_fifo"
  return "$logged_status"
}

# Reads $log_line. At the end it fails, leaving any unterminated text in $log_line and the
# status of the command in $logged_status.
read_log() {
  logged_status=1
  IFS= read -r log_line || return
  case $log_line in
    *"$END_OF_LOG "*)
      logged_status=${log_line##* }
      log_line=${log_line%"$END_OF_LOG "*}
      return 1
      ;;
  esac
}
