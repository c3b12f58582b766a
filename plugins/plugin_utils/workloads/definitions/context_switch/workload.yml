---
description: Two processes on one CPU that wake each other through pipes.
parameters:
  seconds: {default: 0.1, description: How long each repeat lasts.}
steps:
  linux:
    run: exec "$SIDELAB_PYTHON" -IS context_switch.py "$PARAM_SECONDS"
parser: patterns
metrics:
  - {name: time per switch, unit: ns, better: lower, pattern: '^(\S+) ns$'}
