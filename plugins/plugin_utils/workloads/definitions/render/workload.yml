---
description: POV-Ray traces a scene, in Cinebench's role. It seldom enters the kernel.
control: true
parameters:
  threads: {default: [single, multi], choices: [single, multi], description: One thread or one for each CPU.}
  width: {type: integer, least: 32, default: 1600, description: The picture's width. The work grows with its square.}
each: threads
needs:
  programs: {povray: povray}
warmup: 0
repeats: 1
steps:
  linux:
    run: |
      [ "$PARAM_THREADS" = multi ] || SIDELAB_CPUS=1
      exec povray +Iscene.pov -D -F -V +A0.1 +BS16 "+W$PARAM_WIDTH" "+H$((PARAM_WIDTH * 3 / 4))" "+WT$SIDELAB_CPUS"
metrics:
  - {name: render time, unit: s, better: lower, pattern: 'Trace Time:.*\(([\d.]+) seconds\)'}
