"""Time pipe ping-pong between two processes. On one CPU, every message forces a switch."""

import os

from best_batch import best_ns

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


print(best_ns(rally, (partner,)) / (2 * ROUND_TRIPS), "ns")
os.close(ping_in)
os.wait()
