"""Times `coffer mount` without a witness, with one, and on a device that needs it."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 15
ROWS = {"none": "no witness", "set": "a witness", "required": "a witness that it needs to unlock"}


def coffer(*arguments: str) -> None:
    done = subprocess.run(["coffer", *arguments], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)


def with_password(*arguments: str) -> None:
    coffer(*arguments, "--password-file", "pw")


def measure(url: str) -> dict[str, list[float]]:
    """In turns, so that whatever else slows the computer slows all alike."""
    Path("pw").write_text("correct horse")
    for vault in ROWS:
        with_password("create", vault, "--protection", "software")
        if vault != "none":
            with_password("witness", "set", vault, url)
    with_password("witness", "require", "required", "--yes")
    times: dict[str, list[float]] = {vault: [] for vault in ROWS}
    for _ in range(1 + ROUNDS):
        for vault in ROWS:
            start = time.monotonic()
            with_password("mount", vault, "mnt")
            times[vault].append(1000 * (time.monotonic() - start))
            coffer("unmount", "mnt")
    return {vault: took[1:] for vault, took in times.items()}


def main() -> None:
    with tempfile.TemporaryDirectory(dir=sys.argv[1]) as folder:
        os.chdir(folder)
        os.environ.update(COFFER_HOME=f"{folder}/home", COFFER_TPM="none")
        serve = ["coffer", "witness", "serve", "--listen", "127.0.0.1:0"]
        with subprocess.Popen(
            serve, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as server:
            try:
                said = (line for line in server.stderr or [] if line.startswith("Listening"))
                times = measure(next(said).split()[-1])
            finally:
                server.terminate()
    print("| the vault has | `coffer mount` | added |\n| --- | --- | --- |")
    for vault, name in ROWS.items():
        took = times[vault]
        added = statistics.median(took) - statistics.median(times["none"])
        spread = f"{statistics.median(took):.0f} ms ({min(took):.0f}–{max(took):.0f})"
        print(f"| {name} | {spread} | {f'{added:.0f} ms' if vault != 'none' else ''} |")


if __name__ == "__main__":
    main()
