---
# Cyberus Technology, "Benchmarking Side-Channel Mitigations" (2019): a kernel compile up their ladder of options.
#   ansible-playbook run-matrix.yml -e @examples/kernel-compile-ladder.yml --check
# They had four CPUs; with several hosts the report draws them in one graph. Put in kernels that your hosts have.
sidelab_reboot_ok: true
sidelab_matrix: cyberus
sidelab_kernels: ["4.19.84", "5.3.11"]
sidelab_workloads: [kernel_compile]
sidelab_capacity: {hosts: 100} # their last question: how much more hardware?
