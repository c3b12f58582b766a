---
all:
  vars:
    # The containers share this machine's kernel. Where it offers no per-process control, two alike configs run.
    kernel_has_a_control: >-
      {{ lookup('ansible.builtin.file', '/proc/self/status') is search('thread vulnerable|conditional enabled') }}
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
    sidelab_matrix: "{{ 'per_process' if kernel_has_a_control else [{'name': 'A'}, {'name': 'B'}] }}"
    sidelab_rounds: 2
    sidelab_workloads:
      - {name: context_switch, repeats: 1, seconds: 0.05}
      - {name: own, command: sleep 0.01, repeats: 2}
