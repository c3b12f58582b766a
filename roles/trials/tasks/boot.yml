---
- name: boot | Arm the trial's entry
  ansible.builtin.include_role:
    name: sidelab.fleet.kernel_cmdline
  vars:
    kernel_cmdline_options: "{{ __trials_trial['config']['cmdline'] }}"
    kernel_cmdline_trial: "{{ __trials_trial['token'] }}"

- name: boot | Reboot
  ansible.builtin.include_role:
    name: sidelab.fleet.reboot

# Every trial is proven from what its runner observes. This spares the workloads of a config that never works.
- name: boot | Prove a new config before spending time on it
  ansible.builtin.include_role:
    name: sidelab.fleet.proof
  vars:
    proof_config: "{{ __trials_trial['config'] }}"
    proof_trial: "{{ __trials_trial['token'] }}"
    proof_previous_boot_id: "{{ kernel_cmdline_result['boot_id'] }}"
    proof_stock: "{{ plan_result['stock'] }}"
  when: __trials_trial['untried']
