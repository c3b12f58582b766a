---
description: Two processes on one CPU that wake each other through pipes.
parameters:
  seconds: {default: 0.5, description: How long each repeat lasts.}
files: [../batches.py]
# The batches are the repeats, and the first is a warm-up.
warmup: 0
repeats: 1
steps:
  linux:
    run: exec "$SIDELAB_PYTHON" -BES context_switch.py "$PARAM_SECONDS"
  windows:
    prepare: Add-Type -Path Kernels.cs -OutputAssembly Kernels.dll
    run: |
      [void][Reflection.Assembly]::LoadFrom((Convert-Path Kernels.dll))
      [Sidelab.Kernels]::ContextSwitch($env:PARAM_SECONDS)
parser: patterns
metrics:
  - {name: time per switch, unit: ns, better: lower, pattern: '^mean: (\S+) ns$'}
  - {name: "time per switch, fastest batch", unit: ns, better: lower, pattern: '^(\S+) ns$'}
windows:
  files: [../Kernels.cs]
