---
- name: Return to the stock boot
  when: restore_boot | bool
  block:
    - name: Remove the trial's entry
      ansible.builtin.include_role:
        name: sidelab.fleet.kernel_cmdline
        tasks_from: restore

    - name: Leave the trial's boot
      ansible.builtin.include_role:
        name: sidelab.fleet.reboot
      when: kernel_cmdline_result['in_trial_boot']

- name: Remove the workloads
  ansible.builtin.include_role:
    name: sidelab.fleet.workloads
    tasks_from: restore
  vars:
    workloads_run: "{{ restore_run }}"
    workloads_provisions: "{{ restore_provisions }}"

- name: Prove the stock state
  ansible.builtin.include_role:
    name: sidelab.fleet.proof
    tasks_from: stock
  vars:
    proof_stock: "{{ restore_stock }}"
    proof_boot: "{{ restore_boot }}"
  when: not ansible_check_mode
