---
microcode_trial: manual
