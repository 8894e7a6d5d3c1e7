# `gfxmon completion words` prints one candidate on each line, with a tab before its description.
# The line ":files" means that a file name is valid too.
function __gfxmon_words
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l word (commandline --current-token --cut-at-cursor)
    for line in ($words[1] completion words $words[2..] "$word" 2>/dev/null)
        if test "$line" = :files
            __fish_complete_path "$word"
        else
            printf '%s\n' "$line"
        end
    end
end
complete --command gfxmon --no-files --arguments '(__gfxmon_words)'
