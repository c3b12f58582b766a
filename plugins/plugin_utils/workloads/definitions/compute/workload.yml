---
description: An interpreter's loop, which never enters the kernel. Only SSBD should move it.
control: true
parameters:
  seconds: {default: 0.5, description: How long each repeat lasts.}
files: [../batches.py]
# The batches are the repeats, and the first is a warm-up.
warmup: 0
repeats: 1
steps:
  linux:
    run: exec "$SIDELAB_PYTHON" -BES compute.py "$PARAM_SECONDS"
  windows:
    prepare: Add-Type -Path Kernels.cs -OutputAssembly Kernels.dll
    run: |
      [void][Reflection.Assembly]::LoadFrom((Convert-Path Kernels.dll))
      [Sidelab.Kernels]::Compute($env:PARAM_SECONDS)
parser: patterns
metrics:
  - {name: time per step, unit: ns, better: lower, pattern: '^mean: (\S+) ns$'}
  - {name: "time per step, fastest batch", unit: ns, better: lower, pattern: '^(\S+) ns$'}
windows:
  description: A loop over a table, which never enters the kernel. Only SSBD should move it.
  files: [../Kernels.cs]
