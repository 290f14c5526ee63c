#compdef agent-box
_agent-box() {
    local -a found
    found=(${(f)"$(agent-box completion zsh -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
    compset -P '--[^=]#='
    if [[ $found[1] == *: ]]; then compadd -S '' -a found
    elif (( $#found )); then compadd -a found
    else _files; fi
}
if [[ $funcstack[1] == _agent-box ]]; then _agent-box; else compdef _agent-box agent-box; fi
