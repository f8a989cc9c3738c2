"""Reports the per-test results of pytest and unittest to cflow."""
