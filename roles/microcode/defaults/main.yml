---
microcode_trial: manual
microcode_arm: true
