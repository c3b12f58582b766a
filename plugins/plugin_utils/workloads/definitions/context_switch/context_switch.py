"""Time pipe ping-pong between two processes. On one CPU, every message forces a switch."""

import os

from batches import print_times

ROUND_TRIPS = 10

ping_out, ping_in = os.pipe()
pong_out, pong_in = os.pipe()
partner = os.fork()
if partner == 0:
    os.close(ping_in)
    while os.read(ping_out, 1):
        os.write(pong_in, b".")
    os._exit(0)


def rally() -> None:
    for _ in range(ROUND_TRIPS):
        os.write(ping_in, b".")
        os.read(pong_out, 1)


print_times(rally, 2 * ROUND_TRIPS, (partner,))
os.close(ping_in)
os.wait()
