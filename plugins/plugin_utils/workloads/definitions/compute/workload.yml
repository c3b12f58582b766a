---
description: An interpreter's loop, which never enters the kernel. Only SSBD should move it.
control: true
parameters:
  seconds: {default: 0.5, description: How long each repeat lasts.}
files: [../best_batch.py]
# The batches are the repeats, and the fastest is a warm one.
warmup: 0
repeats: 1
steps:
  linux:
    run: exec "$SIDELAB_PYTHON" -BES compute.py "$PARAM_SECONDS"
parser: patterns
metrics:
  - {name: time per step, unit: ns, better: lower, pattern: '^(\S+) ns$'}
