---
# Hold each host's newest installed kernel against the one that it runs. This file never needs to change.
#   ansible-playbook run-matrix.yml -e @kernel-check.yml
sidelab_matrix: update
sidelab_candidate: {kernel: latest}
sidelab_since: latest
sidelab_budget: 3%
sidelab_rounds: auto
sidelab_reboot_ok: true
