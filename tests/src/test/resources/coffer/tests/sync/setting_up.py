"""A new user adds a remote on a terminal, with rclone's own questions, and links a vault to it."""
import pty, re, select
from servers import PASSWORD, USER
from stage import *

ANSWERS = [
    (r"n/s/q> $", "n"),
    (r"name> $", "cloud"),
    (r"Storage> $", "webdav"),
    (r"url> $", proxy.url),
    (r"vendor> $", "other"),
    (r"user> $", USER),
    (r"y/g/n> $", "y"),
    (r"password:\s*$", PASSWORD),
    (r"password:\s*$", PASSWORD),
    (r"bearer_token> $", ""),
    (r"y/n> $", "n"),
    (r"y/e/d> $", "y"),
    (r"s/q> $", "q"),
    (r"\[vault\] $", "bucket/vault"),
    (r"Up to date with cloud:bucket/vault", ""),
]

os.remove("rclone.conf")
a.run("sync", "--setup", exits=2, says=["no terminal", "rclone config"])
pid, terminal = pty.fork()
if pid == 0:
    os.execlp("coffer", "coffer", "sync", str(a.vault), "--setup")
for question, answer in ANSWERS:
    screen = ""
    while not re.search(question, screen):
        assert select.select([terminal], [], [], PATIENCE)[0], f"No {question} in {screen}"
        screen += os.read(terminal, 4096).decode(errors="replace")
    os.write(terminal, f"{answer}\n".encode())
assert os.waitpid(pid, 0)[1] == 0
assert stored_files(there) == stored_files(a.vault) != {}

# A unit or the app does not have the variable that named the file of remotes.
del os.environ["RCLONE_CONFIG"]
assert a.sync()["state"] == "synced"
