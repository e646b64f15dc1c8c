"""A scripted `launchctl`, after its manual page: it loads a plist and really runs the job, but never restarts it."""

import contextlib
import json
import os
import plistlib
import signal
import subprocess
import sys
from pathlib import Path

DOMAIN = f"gui/{os.getuid()}"
NOT_FOUND, ALREADY_LOADED = 113, 5


def put_on(machine):
    program = machine.bin / "launchctl"
    program.write_text('#!/bin/sh\nexec "$LAUNCHCTL_PYTHON" -IS "$LAUNCHCTL_SCRIPT" "$@"\n')
    program.chmod(0o755)
    machine.env |= {"LAUNCHCTL_PYTHON": sys.executable, "LAUNCHCTL_SCRIPT": __file__}


def running(job):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return bool(Path(f"/proc/{job['pid']}/cmdline").read_bytes())
    return False


def spawn(job):
    agent = job["agent"]
    with open(agent["StandardErrorPath"], "ab") as stderr:
        env = {"HOME": os.environ["HOME"], **agent["EnvironmentVariables"]}
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": stderr}
        process = subprocess.Popen(agent["ProgramArguments"], env=env, cwd="/", umask=agent["Umask"], **streams)
    job["pid"] = process.pid


def launchctl(jobs, verb, target, plist=None):
    job = jobs.get(target)
    if verb == "bootstrap":
        agent = plistlib.loads(Path(plist).read_bytes())
        if (target := f"{target}/{agent['Label']}") in jobs:
            return ALREADY_LOADED
        jobs[target] = {"agent": agent, "leaving": False}
        spawn(jobs[target])
    elif verb == "enable" or (verb in ("print", "print-disabled") and target == DOMAIN):
        pass
    elif job is None:
        return NOT_FOUND
    elif verb == "print":
        print(f"{target} = {{\n\tpid = {job['pid']}\n}}" if running(job) else f"{target} = {{\n}}")
    elif verb == "kickstart":
        if not running(job):
            spawn(job)
    elif verb == "bootout":  # Like the real one, it does not wait for the job to end.
        job["leaving"] = True
        if running(job):
            os.kill(job["pid"], signal.SIGTERM)
    else:
        return f"Unrecognized subcommand: {verb}"
    return 0


def main():
    memory = Path(os.environ["HOME"]).with_name("launchd.json")
    jobs = json.loads(memory.read_text()) if memory.exists() else {}
    jobs = {target: job for target, job in jobs.items() if running(job) or not job["leaving"]}
    code = launchctl(jobs, *sys.argv[1:])
    memory.write_text(json.dumps(jobs))
    sys.exit(code)


if __name__ == "__main__":
    main()
