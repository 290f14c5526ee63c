"""Messages about the supervisor's socket, and about requests that it cannot understand."""

from . import Wording

CANNOT_LISTEN = Wording(
    "wire.cannot_listen",
    "Could not listen on {path}: {reason}. Remove what is in the way, "
    "or set AGENT_BOX_HOME to a writable folder on a Linux disk.",
    "无法监听 {path}：{reason}。请移走占用该路径的东西，"
    "或把 AGENT_BOX_HOME 设为 Linux 磁盘上的可写文件夹。",
)
ONLY_OWN_USER = Wording(
    "wire.only_own_user",
    "This supervisor serves only its own user. Start your own.",
    "这个监管进程只为它自己的用户服务。请启动你自己的监管进程。",
)
TOO_MANY_CLIENTS = Wording(
    "wire.too_many_clients",
    "{count} clients are connected. Close some.",
    "已有 {count} 个客户端连接。请关闭一些。",
)
NOT_A_REQUEST = Wording(
    "wire.not_a_request",
    'That is not a request: {cause}. Send {{"jsonrpc":"2.0","id":1,"method":"hello"}}.',
    '这不是一个请求：{cause}。请发送 {{"jsonrpc":"2.0","id":1,"method":"hello"}}。',
)
REQUEST_ID_TOO_LONG = Wording(
    "wire.id_too_long", "its id is over {most} characters", "它的 id 超过了 {most} 个字符"
)
UNKNOWN_METHOD = Wording(
    "wire.unknown_method",
    "This supervisor (agent-box {version}, protocol {protocol}) has no method {method}. {hints}",
    "这个监管进程（agent-box {version}，协议 {protocol}）没有方法 {method}。{hints}",
)
UNKNOWN_PARAMETER = Wording(
    "wire.unknown_parameter",
    "{method} has no parameter {name} in agent-box {version}. {hints}",
    "在 agent-box {version} 中，{method} 没有参数 {name}。{hints}",
)
SIMILAR_NAME = Wording("wire.similar_name", "Did you mean {name}?", "是不是想用 {name}？")
CLIENT_MAY_BE_NEWER = Wording(
    "wire.client_may_be_newer",
    "Is the client newer?",
    "客户端的版本是不是更新？",
    terminal=(
        "Install the same version on both sides, then run `agent-box shutdown --if-idle`.",
        "请在两端安装同一版本，然后运行 `agent-box shutdown --if-idle`。",
    ),
    window=(
        "Install the same version on both sides, then open this window again.",
        "请在两端安装同一版本，然后重新打开本窗口。",
    ),
    model="Ask the user to install the same version on both sides, and to restart the supervisor.",
)
PARAMS_NOT_AN_OBJECT = Wording(
    "wire.params_not_an_object",
    "The params of {method} must be an object.",
    "{method} 的 params 必须是一个对象。",
)
WRONG_PARAMETERS = Wording(
    "wire.wrong_parameters",
    "Wrong parameters for {method}: {cause}. See docs/protocol.md.",
    "{method} 的参数有误：{cause}。请参阅 docs/protocol.md。",
)
PROJECT_NOT_ABSOLUTE = Wording(
    "wire.project_not_absolute",
    "`project` must be an absolute path, not {given}.",
    "`project` 必须是绝对路径，而不是 {given}。",
)
ANSWER_TOO_LONG = Wording(
    "wire.answer_too_long",
    "The answer is over {mib} MiB. Ask for less.",
    "回答超过了 {mib} MiB。请减少请求的内容。",
)
