"""`agent-box allow`: admit hosts for this project, or list them."""

from __future__ import annotations

from agent_box.text import hosts as words
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import warnings_of

from ..arguments.options import add_json
from ..connection import connect, warn
from ..rendering.output import note, print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from agent_box_protocol.methods import ProjectHosts, UpdatedHosts

EXAMPLES = """\
examples:
  agent-box allow docs.example.com '*.cdn.example.com'
  agent-box allow 127.0.0.1:5432       a service on your own localhost
  agent-box allow github.com           by name, it also takes uploads such as git push
  agent-box allow --remove github.com
  agent-box allow                      list them

The list is for the whole repository with its linked worktrees, or else for this folder. It holds
at once, also for a worker that is running, with --net standard (the default) or public.
It changes nothing with --net allow, none or host, nor for --scratch, which has no project:
give those --allow-host."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add = parser.add_argument
    about = "a name or an address, with an optional :PORT, or a preset such as @npm"
    add("hosts", nargs="*", metavar="HOST", help=about)
    add("--remove", action="store_true", help="take the hosts off the list")
    add("--cwd", metavar="DIR", help="a folder of the project (default: this one)")
    add_json(parser)
    parser.set_defaults(after_dashes=[])


def run(args: Namespace) -> int:
    hosts = [*args.hosts, *args.after_dashes]
    if args.remove and not hosts:
        raise BoxError("invalid", words.NOTHING_TO_REMOVE())
    with connect(args) as client:
        if not hosts:
            _print_list(args, client.allowed(cwd=args.cwd))
        else:
            _print_change(args, client.allow(hosts, remove=args.remove, cwd=args.cwd))
    return 0


def _print_list(args: Namespace, found: ProjectHosts) -> None:
    if args.json:
        print_json(found)
        return
    note((words.LISTED if found["hosts"] else words.NONE_LISTED)(project=found["project"]), "dim")
    for host in found["hosts"]:
        say(host)


def _print_change(args: Namespace, done: UpdatedHosts) -> None:
    if args.json:
        print_json(done)
        return
    changed, project = ", ".join(done["added"] or done["removed"]), done["project"]
    if changed:
        say((words.REMOVED if args.remove else words.ADDED)(hosts=changed, project=project))
    elif not args.remove:
        say(words.LISTED_ALREADY(project=project))
    if changed and done["workers"]:
        say(words.HOLDS_AT_ONCE(workers=", ".join(f"#{it}" for it in done["workers"])))
    elif done["added"]:
        note(words.WHICH_WORKERS(), "dim")
    warn(warnings_of(done))
