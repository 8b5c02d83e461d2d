"""What several test files share."""

import os
import subprocess
import sys


def run_python(*arguments, status=0, **env):
    command = [sys.executable, *arguments]
    done = subprocess.run(
        command, env=os.environ | env, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr
