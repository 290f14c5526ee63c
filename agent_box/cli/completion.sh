# shellcheck shell=bash
_agent_box() {
    local typed=("${COMP_WORDS[@]:1:COMP_CWORD}")
    mapfile -t COMPREPLY < <(agent-box completion bash -- "${typed[@]}" 2>/dev/null)
    # A comment's line number follows its path.
    if [[ ${COMPREPLY[0]-} == *: ]]; then compopt -o nospace; fi
}
complete -o default -F _agent_box agent-box
