# shellcheck shell=bash
_agent_box() {
    local typed=("${COMP_WORDS[@]:1:COMP_CWORD}")
    mapfile -t COMPREPLY < <(agent-box completion bash -- "${typed[@]}" 2>/dev/null)
}
complete -o default -F _agent_box agent-box
