#!/bin/sh
# Runs PROGRAM on this many ranks, which keep to loopback and shared memory. A failed assertion ends them all.
export UCX_TLS=self,sm FI_TCP_IFACE=lo CMOCKA_TEST_ABORT=1
exec "$MPIEXEC" -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1 -n "$1" "$PROGRAM"
