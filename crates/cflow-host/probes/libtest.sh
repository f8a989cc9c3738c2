# shellcheck shell=sh disable=SC2154 # $log_line and $logged_status come from lib.sh.
# Reads the file that libtest writes for --logfile, which no test's output can reach.
#
# A record is `STATUS NAME` or `STATUS: MESSAGE NAME`, and MESSAGE may span lines. So the
# caller defines `identify_test TEXT`, which fails unless TEXT ends in the name of a test,
# and otherwise sets $test_suite and $test_name.

# Reports each record as it comes, and counts them in $result_count and $failure_count.
report_libtest_log() {
  result_count=0
  failure_count=0
  record_status=
  while read_log; do
    # Drop the duration that --report-time adds.
    case $log_line in *' <'[0-9]*'s>') log_line=${log_line% <*} ;; esac
    if [ -z "$record_status" ]; then
      case $log_line in
        'ok '*) record_status=passed ;;
        ignored[:\ ]*) record_status=skipped ;;
        failed[:\ ]*) record_status=failed ;;
        *) continue ;;
      esac
    fi
    identify_test "$log_line" || continue
    emit result "$test_suite" "$test_name" "$record_status"
    result_count=$((result_count + 1))
    [ "$record_status" != failed ] || failure_count=$((failure_count + 1))
    record_status=
  done
}

# report_stray_failure SUITE: the harness failed, though none of its tests did.
report_stray_failure() {
  if [ "$logged_status" -ne 0 ] && [ "$failure_count" -eq 0 ]; then
    emit suite "$1" failed "exit status $logged_status, though no test failed"
  fi
}
