#!/usr/bin/env bash
# Runs a private redis-server for as long as it has an owner. Each owner holds a shared lock on the file
# "owners", which the kernel releases however the owner ends, so the exclusive lock means that all are gone.
# Arguments: "keep" or "discard" for the folder afterwards, and then the server's command line.
fate=$1
shift

exec 9>>owners
flock --exclusive 9 &
for _ in {1..10}; do
    (
        # The server itself holds the lock on "running" for as long as it lives.
        exec 8>>running 9>&-
        flock --exclusive 8 && exec setpriv --pdeathsig TERM "$@"
    ) &
    wait -n
    # One that was killed is started again, if it has data to start from.
    [[ $? -gt 128 && $fate == keep ]] || break
done

# The lock is kept until the server has saved and left, so a new owner cannot meet a dying one.
for job in $(jobs -rp); do
    kill "$job"
done
wait
if [[ $fate == discard ]] && flock --exclusive --nonblock 9; then
    rm -rf -- "$PWD"
else
    touch stopped
fi
