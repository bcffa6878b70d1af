#!/bin/sh
# Prints sjc's diagnostics. Succeeds only on a plain refusal: no crash, no hang and no IR.
exec 3>&1
ir=$(timeout 60 sjc --emit ir "$@" 2>&3)
[ $? -eq 1 ] && [ -z "$ir" ]
