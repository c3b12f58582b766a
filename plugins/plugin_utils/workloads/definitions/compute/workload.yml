---
description: Compression in memory, which never enters the kernel. Only SSBD should move it.
control: true
parameters:
  seconds: {default: 0.1, description: How long each repeat lasts.}
steps:
  linux:
    run: exec "$SIDELAB_PYTHON" -IS compute.py "$PARAM_SECONDS"
parser: patterns
metrics:
  - {name: time per block, unit: us, better: lower, pattern: '^(\S+) us$'}
