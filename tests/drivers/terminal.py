"""terminal.py MEANWHILE ANSWER COMMAND...: runs COMMAND in a terminal, as a person would.

When it asks its question, the shell script MEANWHILE runs, and then ANSWER is typed.
"""

import os
import pty
import subprocess
import sys

meanwhile, answer, *command = sys.argv[1:]
child, terminal = pty.fork()
if child == 0:
    os.execv(command[0], command)

screen = b""
while True:
    try:
        shown = os.read(terminal, 4096)
    except OSError:
        break
    if not shown:
        break
    screen += shown
    if screen.endswith(b"[y/N] "):
        subprocess.run(meanwhile, shell=True, check=True)
        os.write(terminal, answer.encode() + b"\n")

sys.stdout.buffer.write(screen)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
