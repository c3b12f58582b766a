---
# Settings for the whole fleet; `ansible-doc -t role sidelab.fleet.sidelab` lists them all.
# What you set here outranks a group's `vars` in inventory/hosts.yml, but not a host's own.

# sidelab_reboot_ok: true
# sidelab_rounds: 6
# sidelab_matrix:
#   - {name: No mitigations, cmdline: mitigations=off}
#   - {name: Stock}
#   - {name: No SMT, cmdline: nosmt}
# sidelab_workloads:
#   - syscall
#   - {name: checkout, command: ./load.sh}
