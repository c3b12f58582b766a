---
description: The kernel's basic paths, timed from C in the manner of LEBench.
parameters:
  seconds: {default: 0.5, description: How long each of the ten paths is timed.}
needs:
  programs: {cc: gcc}
  files:
    /usr/include/stdio.h: {debian: libc6-dev, redhat: glibc-devel, suse: glibc-devel}
warmup: 0
repeats: 1
steps:
  linux:
    prepare: cc -O2 -o paths paths.c -lm
    run: exec ./paths "$PARAM_SECONDS"
metrics:
  - {name: geometric mean, unit: ns, better: lower, pattern: '^mean, geometric mean: (\S+)'}
  - {name: "geometric mean, fastest batches", unit: ns, better: lower, pattern: '^geometric mean: (\S+)'}
  - {name: system calls per second, unit: calls/s, better: higher, pattern: '^mean, system calls per second: (\S+)'}
  - {name: system call, unit: ns, better: lower, pattern: '^mean, system call: (\S+)'}
  - {name: context switch, unit: ns, better: lower, pattern: '^mean, context switch: (\S+)'}
  - {name: page fault, unit: ns, better: lower, pattern: '^mean, page fault: (\S+)'}
  - {name: mmap, unit: ns, better: lower, pattern: '^mean, mmap: (\S+)'}
  - {name: fork, unit: ns, better: lower, pattern: '^mean, fork: (\S+)'}
  - {name: read, unit: ns, better: lower, pattern: '^mean, read: (\S+)'}
  - {name: write, unit: ns, better: lower, pattern: '^mean, write: (\S+)'}
  - {name: send and receive, unit: ns, better: lower, pattern: '^mean, send and receive: (\S+)'}
  - {name: poll, unit: ns, better: lower, pattern: '^mean, poll: (\S+)'}
  - {name: epoll, unit: ns, better: lower, pattern: '^mean, epoll: (\S+)'}
