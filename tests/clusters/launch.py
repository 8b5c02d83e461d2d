"""launch.py slurm|mpich BUILD_DIR: shards a sweep under a real launcher, or exits 77 without one.

Slurm is a cluster of one node that the test starts on loopback, with its own key, ports and state.
"""

import contextlib
import getpass
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
CASES = 12  # Of the benchmark "logged", which has two rows each and logs each case as it starts.


def require(*programs):
    if missing := [name for name in programs if shutil.which(name) is None]:
        print(f"needs {', '.join(missing)}")
        sys.exit(77)


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def wait_until(condition, what):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain until {what}"
        time.sleep(0.2)


def starts():
    lines = Path("log").read_text().splitlines() if Path("log").exists() else []
    return Counter(int(line.split()[0]) for line in lines)


def check_whole(file):
    merged = json.loads(Path(file).read_text())
    assert merged["context"]["complete"]
    assert [row["case_index"] for row in merged["results"]] == sorted(2 * list(range(CASES)))
    assert all(row["status"] == "ok" for row in merged["results"])


def under_mpich(program):
    require("mpiexec.hydra")
    launcher = ["mpiexec.hydra", "-launcher", "fork", "-hosts", "127.0.0.1", "-n", "3"]
    output_of(*launcher, program, "-b", "logged", "--shard", "auto", "--json", "r.json")
    output_of("gpubench", "merge", "r.0.json", "r.1.json", "r.2.json", "-o", "all.json")
    check_whole("all.json")
    assert starts() == Counter(range(CASES))


def write_slurm_settings(state):
    """The node claims eight cores and eight GPUs, which are empty files."""
    with socket.socket() as first, socket.socket() as second:
        first.bind(("127.0.0.1", 0))
        second.bind(("127.0.0.1", 0))
        ports = first.getsockname()[1], second.getsockname()[1]
    for index in range(8):
        (state / f"gpu{index}").touch()
    (state / "gres.conf").write_text(f"Name=gpu File={state}/gpu[0-7]\n")
    (state / "slurm.conf").write_text(f"""
        ClusterName=test
        SlurmctldHost=localhost(127.0.0.1)
        SlurmctldPort={ports[0]}
        SlurmdPort={ports[1]}
        CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
        SlurmUser={getpass.getuser()}
        SlurmdUser={getpass.getuser()}
        AuthInfo=socket={state}/munge,cred_expire=5
        StateSaveLocation={state}
        SlurmdSpoolDir={state}/spool
        SlurmctldPidFile={state}/slurmctld.pid
        SlurmdPidFile={state}/slurmd.pid
        MailProg=/bin/true
        ProctrackType=proctrack/linuxproc
        TaskPlugin=task/none
        SlurmdParameters=config_overrides
        SchedulerParameters=sched_interval=1,batch_sched_delay=0
        SelectType=select/cons_tres
        SelectTypeParameters=CR_CPU
        GresTypes=gpu
        NodeName=node NodeAddr=127.0.0.1 NodeHostname=localhost CPUs=8 Gres=gpu:8
        PartitionName=all Nodes=node Default=YES State=UP
    """)
    os.environ["SLURM_CONF"] = str(state / "slurm.conf")


@contextlib.contextmanager
def daemon(*command):
    with subprocess.Popen(command) as process:
        try:
            yield
        finally:
            process.terminate()


def state_of(job):
    return output_of("squeue", "--noheader", "--states=all", "--format=%T", "--jobs", job)


@contextlib.contextmanager
def submitted(script):
    Path("job.sh").write_text(script)
    job = output_of("sbatch", "--parsable", "--output=job.out", "job.sh")
    try:
        yield job
    finally:
        subprocess.run(["scancel", "--quiet", job], check=False)
        wait_until(lambda: state_of(job) in ("COMPLETED", "FAILED", "CANCELLED"), "it is gone")
        print(Path("job.out").read_text())


def final_state(job):
    wait_until(lambda: state_of(job) in ("COMPLETED", "FAILED"), "the job ends")
    return state_of(job)


def run_manuals_script(program):
    """A host benchmark stands in for the script's example. Its case 9 waits while "hold" exists."""
    manual = (SOURCE / "docs/clusters.md").read_text()
    script = re.search(r"^#!/bin/bash\n#SBATCH.*?(?=^```)", manual, re.MULTILINE | re.DOTALL)[0]
    example, config = map(Path, re.search(r"srun (\S+) --config (\S+)", script).groups())
    for path in (example, config):
        path.parent.mkdir(parents=True)
    example.symlink_to(program)
    config.write_text('[full]\nbenchmark = "logged"\nparam.hold = 9\n')

    Path("hold").touch()
    with submitted(script) as job:
        wait_until(lambda: len(starts()) == CASES, "every case has begun")
        wait_until(lambda: len(list(Path().glob("sweep.*.json"))) == 7, "the other shards end")
        output_of("scontrol", "requeue", job)
        wait_until(lambda: state_of(job) == "PENDING", "the job is queued again")
        Path("hold").unlink()
        assert final_state(job) == "COMPLETED"
    check_whole("all.json")
    assert starts() == Counter([*range(CASES), 9])

    Path("log").unlink()
    with submitted(script.replace("srun ", "set -e\n")) as job:
        assert final_state(job) == "FAILED"
        assert "ExitCode=2:0" in output_of("scontrol", "show", "job", job)
    assert "srun" in Path("job.out").read_text()
    assert not starts()


def under_slurm(program):
    require("munged", "slurmctld", "slurmd", "sbatch")
    state = Path("slurm").resolve()
    (state / "spool").mkdir(parents=True)
    (state / "key").touch(0o600)
    (state / "key").write_bytes(os.urandom(128))
    write_slurm_settings(state)
    Path().chmod(0o755)  # munged refuses a socket that not everyone can reach.
    files = [f"--{kind}-file={state / kind}" for kind in ("key", "pid", "seed")]
    with daemon("munged", "--foreground", f"--socket={state}/munge", *files):
        wait_until((state / "pid").exists, "munged listens")
        with daemon("slurmctld", "-D"), daemon("slurmd", "-D", "-N", "node"):
            wait_until(lambda: output_of("sinfo", "-h", "--format=%T") == "idle", "the node is up")
            run_manuals_script(program)


def main():
    launcher, build = sys.argv[1], Path(sys.argv[2]).resolve()
    # Inside a job of a real cluster, nothing of it must reach the test.
    for name in [name for name in os.environ if re.match("SLURM|SBATCH|SRUN|OMPI|PMI", name)]:
        del os.environ[name]
    os.environ["PATH"] = f"{build}:{os.environ['PATH']}:/usr/sbin"
    with tempfile.TemporaryDirectory(prefix="gpubench-test-") as folder:
        os.chdir(folder)
        {"slurm": under_slurm, "mpich": under_mpich}[launcher](build / "tests/programs/hazards")


if __name__ == "__main__":
    main()
