"""Messages about what a program asked of the Python client."""

from . import Wording

PATHS_NOT_A_LIST = Wording(
    "client_calls.paths_not_a_list",
    "paths is a list. Write [{given}].",
    "paths 应当是列表。请写成 [{given}]。",
)
CHECK_GAVE_NO_VERDICT = Wording(
    "client_calls.check_not_run", "The check could not be run.", "检查没能运行。"
)
