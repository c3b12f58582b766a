---
containers:
  children:
    fleet:
fleet:
  hosts:
    one:
    two:
      ansible_user: tester
    three:
  vars:
    sidelab_run: per-process
    sidelab_matrix: per_process
    sidelab_rounds: 2
    sidelab_workloads:
      - {name: context_switch, repeats: 1, seconds: 0.05}
      - {name: own, command: sleep 0.01, repeats: 2}
