---
# Behrens, Belay and Kaashoek, EuroSys 2022: what each mitigation costs the kernel's basic paths, for each CPU.
#   ansible-playbook run-matrix.yml -e @examples/os-attribution.yml --check
# The workload os takes LEBench's role. render takes PARSEC's: compute that should feel nothing but SSBD.
sidelab_reboot_ok: true
sidelab_matrix:
  - attribution
  - {name: SSBD, cmdline: spec_store_bypass_disable=on}
sidelab_workloads: [os, render]
