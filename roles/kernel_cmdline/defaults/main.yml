---
kernel_cmdline_options:
kernel_cmdline_trial: manual
