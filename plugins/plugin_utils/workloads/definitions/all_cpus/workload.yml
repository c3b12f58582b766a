---
description: One worker on each CPU formats small requests, passes them through a pipe and parses them.
parameters:
  seconds: {default: 1, description: How long each repeat lasts.}
warmup: 0
repeats: 1
steps:
  linux:
    run: exec "$SIDELAB_PYTHON" -BES all_cpus.py "$PARAM_SECONDS"
  windows:
    prepare: Add-Type -Path AllCpus.cs -OutputAssembly AllCpus.dll
    run: |
      [void][Reflection.Assembly]::LoadFrom((Convert-Path AllCpus.dll))
      [Sidelab.AllCpus]::Run($env:PARAM_SECONDS, $env:SIDELAB_CPUS)
metrics:
  - {name: throughput, unit: req/s, better: higher, pattern: '^(\S+) req/s$'}
windows:
  description: One thread on each CPU parses small requests, and makes two system calls for each.
  parameters:
    # The CPUs are idle while PowerShell starts, and that must stay a small part of the run.
    seconds: {default: 6, description: How long each repeat lasts.}
