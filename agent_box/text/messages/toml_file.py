"""Messages about mistakes in a TOML file."""

from . import Wording

TOML_UNREADABLE = Wording(
    "toml_file.toml_unreadable", "Could not read {path}: {reason}.", "无法读取 {path}：{reason}。"
)
TOML_NOT_UTF8 = Wording(
    "toml_file.toml_not_utf8",
    "{path} is not UTF-8. Save it again as UTF-8.",
    "{path} 不是 UTF-8 编码。请以 UTF-8 重新保存。",
)
TOML_TOO_LARGE = Wording(
    "toml_file.toml_too_large",
    "{path} is over {mib} MiB, which is too large for a settings file. Shorten it.",
    "{path} 超过了 {mib} MiB，作为设置文件太大了。请缩短它。",
)
TOML_SYNTAX = Wording(
    "toml_file.toml_syntax", "{path}: {cause}. {advice}", "{path} 有语法错误：{cause}。{advice}"
)
TOML_NOT_ASCII = Wording(
    "toml_file.toml_not_ascii",
    "The character there is a {name}. Type a plain ASCII one in its place.",
    "那里的字符是 {name}。请换成半角的 ASCII 字符。",
)
TOML_BACKSLASH = Wording(
    "toml_file.toml_backslash",
    "Put text that has a backslash in 'single quotes'.",
    "含反斜杠的文本请放在 '单引号' 里。",
)
TOML_HOW_TO_WRITE = Wording(
    "toml_file.toml_how_to_write",
    'Write name = 123 for a plain number, and name = "text" for anything else.',
    '纯数字写作 name = 123，其他内容写作 name = "text"。',
)
TOML_MISTAKE = Wording("toml_file.toml_mistake", "{path}: {cause}", "{path}：{cause}")
TOML_MISTAKE_AT_LINE = Wording(
    "toml_file.toml_mistake_at_line", "{path}, line {line}: {cause}", "{path} 第 {line} 行：{cause}"
)
TOML_MISSPELT_KEY = Wording(
    "toml_file.toml_misspelt_key",
    "there is no setting {key}. Did you mean {close}?",
    "没有 {key} 这项设置。是不是想写 {close}？",
)
TOML_UNKNOWN_KEY = Wording(
    "toml_file.toml_unknown_key",
    "there is no setting {key}. Use: {known}.",
    "没有 {key} 这项设置。可用的有：{known}。",
)
TOML_NOT_WHOLE_NUMBER = Wording(
    "toml_file.toml_not_whole_number",
    "{key} is wrong. Write a whole number, with no quotes and no unit.",
    "{key} 的值不对。请写整数，不加引号和单位。",
)
TOML_WRONG_VALUE = Wording(
    "toml_file.toml_wrong_value", "{key} is wrong. {cause}.", "{key} 的值不对：{cause}。"
)
NESTED_TOO_DEEPLY = Wording(
    "toml_file.nested_too_deeply",
    "Lists or tables are nested more than {most} deep. Write a flatter value.",
    "列表或表的嵌套超过了 {most} 层。请减少嵌套。",
)
NUMBER_PAST_64_BITS = Wording(
    "toml_file.number_past_64_bits",
    "A number is too large. Write one of at most 18 digits.",
    "有个数字太大。请写不超过 18 位的数字。",
)
TOO_MANY_SETTINGS = Wording(
    "toml_file.too_many_settings",
    "It holds more than {most} values. Remove some.",
    "其中的值超过了 {most} 个。请删掉一些。",
)
