---
description: The round trip into the kernel and back, with a system call that does almost nothing.
parameters:
  seconds: {default: 0.1, description: How long each repeat lasts.}
steps:
  linux:
    run: exec "$SIDELAB_PYTHON" -IS syscall.py "$PARAM_SECONDS"
parser: patterns
metrics:
  - {name: time per call, unit: ns, better: lower, pattern: '^(\S+) ns$'}
