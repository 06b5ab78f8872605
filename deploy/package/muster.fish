function __muster_offers
    set --local before (commandline --tokenize --cut-at-cursor --current-process)
    set --local typed (commandline --cut-at-cursor --current-token)
    muster complete -- $before[2..] "$typed" 2>/dev/null
end

complete --command muster --condition 'count (__muster_offers) >/dev/null' --no-files --arguments '(__muster_offers)'
