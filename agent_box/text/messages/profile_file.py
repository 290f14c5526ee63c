"""Mistakes in a profile's `profile.toml`, or in what the earlier launcher wrote in its place."""

from . import Wording

PROFILE_FILE_LINE = Wording(
    "profile_file.profile_file_line", "{path}, line {line}", "{path} 第 {line} 行"
)
PROFILE_VALUE_WRONG = Wording(
    "profile_file.profile_value_wrong", "{key} is wrong. {cause}", "{key} 有误。{cause}"
)
OPTION_OUTSIDE_ITS_SECTION = Wording(
    "profile_file.option_outside_its_section",
    "{key} belongs under the line [options]. Move it there.",
    "{key} 应写在 [options] 这一行之下。请移过去。",
)
AGENT_TYPE_MISSING = Wording(
    "profile_file.agent_type_missing",
    'agent_type is missing. Start with agent_type = "cc".',
    '缺少 agent_type。请在开头写上 agent_type = "cc"。',
)
PROFILE_TEXT_UNWRITABLE = Wording(
    "profile_file.profile_text_unwritable",
    "{file} cannot hold a control character or text that is not UTF-8. Remove it from the value.",
    "{file} 不能包含控制字符或非 UTF-8 文本。请把它从值里去掉。",
)
VARIABLE_NAME_MALFORMED = Wording(
    "profile_file.variable_name_malformed",
    "{name} is not a name. A variable's name takes letters, digits and _, and starts with no "
    "digit.",
    "{name} 不是有效的名称。变量名只能含字母、数字和 _，且不能以数字开头。",
)
VARIABLE_NAMED_AS_OPTION = Wording(
    "profile_file.variable_named_as_option",
    "{name} is a run option, so no variable may have that name.",
    "{name} 是运行选项，不能用作变量名。",
)
PRICE_MALFORMED = Wording(
    "profile_file.price_malformed",
    'Give input and output in dollars for a million tokens, as in "my-model" = {{ input = 3, '
    "output = 15, cached = 0.3 }}.",
    '请按每百万 token 的美元价格写出 input 和 output，例如 "my-model" = {{ input = 3, output = '
    "15, cached = 0.3 }}。",
)
PRICE_NAME_UNQUOTED = Wording(
    "profile_file.price_name_unquoted",
    "Put a name that has a dot in quotes. {how}",
    "带点的名称请加上引号。{how}",
)
PROFILE_SECTION_EXPECTED = Wording(
    "profile_file.profile_section_expected",
    "It is a section: write its name in [brackets].",
    "这是一个小节：请把名称写在 [方括号] 里。",
)
OLD_DATABASE_UNREADABLE = Wording(
    "profile_file.old_database_unreadable",
    "{database}, which describes {name}, could not be read ({error}). Write a line such as "
    'agent_type = "cc" in {path}.',
    '无法读取描述 {name} 的 {database}（{error}）。请在 {path} 里写一行，例如 agent_type = "cc"。',
)
PROFILE_TYPE_UNKNOWN = Wording(
    "profile_file.profile_type_unknown",
    'Nothing says which agent {name} is for. Write a line such as agent_type = "cc" in {path}.',
    '没有任何记录说明 {name} 用于哪个智能体。请在 {path} 里写一行，例如 agent_type = "cc"。',
)
META_NOT_UTF8 = Wording(
    "profile_file.meta_not_utf8",
    "{path} is not UTF-8 text. Save it again as UTF-8.",
    "{path} 不是 UTF-8 文本。请以 UTF-8 重新保存。",
)
META_SYNTAX_WRONG = Wording(
    "profile_file.meta_syntax_wrong",
    "{where}: {problem}. Correct that line.",
    "{where}：{problem}。请更正那一行。",
)
META_LACKS_AGENT_TYPE = Wording(
    "profile_file.meta_lacks_agent_type",
    "{path}: agent_type is missing. Add a line `agent_type: cc`.",
    "{path}：缺少 agent_type。请加上一行 `agent_type: cc`。",
)
OLD_PROFILE_WRONG = Wording(
    "profile_file.old_profile_wrong", "{where}: {cause}", "{where}：{cause}"
)
