---
description: The round trip into the kernel and back, with a system call that does almost nothing.
parameters:
  seconds: {default: 0.5, description: How long each repeat lasts.}
files: [../best_batch.py]
# The batches are the repeats, and the fastest is a warm one.
warmup: 0
repeats: 1
steps:
  linux:
    run: exec "$SIDELAB_PYTHON" -BES syscall.py "$PARAM_SECONDS"
parser: patterns
metrics:
  - {name: time per call, unit: ns, better: lower, pattern: '^(\S+) ns$'}
