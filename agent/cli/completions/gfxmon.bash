# shellcheck shell=bash
# `gfxmon completion words` prints one candidate on each line, with a tab before its description.
# The line ":files" means that a file name is valid too.
_gfxmon() {
    local line word=${COMP_WORDS[COMP_CWORD]}
    [[ $word == = ]] && word=
    COMPREPLY=()
    while IFS= read -r line; do
        line=${line%%$'\t'*}
        if [[ $line == :files ]]; then
            compopt -o default 2>/dev/null
        elif printf -v line %q "$line" && [[ $line == "$word"* ]]; then
            COMPREPLY+=("$line")
        fi
    done < <("${1:-gfxmon}" completion words "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -F _gfxmon gfxmon
